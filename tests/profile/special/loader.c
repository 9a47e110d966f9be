/* Runs a library's `start`, unloads it if there is a second argument, and forks. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
#pragma omp target
  {}
  void *library = dlopen(argv[1], RTLD_NOW);
  ((void (*)(void))dlsym(library, "start"))();
  if (argc > 2 && dlclose(library)) return 1;
  if (fork() == 0) exit(0);
  wait(0);
  return 0;
}
