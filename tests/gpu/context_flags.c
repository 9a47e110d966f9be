/* Sets the CUDA context's flags to its argument, if it has one. Prints them after two launches. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  void *cuda = dlopen("libcuda.so", RTLD_NOW);
  int (*init)(unsigned) = dlsym(cuda, "cuInit");
  int (*set_flags)(int, unsigned) = dlsym(cuda, "cuDevicePrimaryCtxSetFlags_v2");
  int (*get_state)(int, unsigned *, int *) = dlsym(cuda, "cuDevicePrimaryCtxGetState");
  if (argc > 1 && (init(0) || set_flags(0, atoi(argv[1])))) return 1;

  int launches = 0, is_active;
  for (int i = 0; i < 2; i++) {
#pragma omp target map(tofrom: launches)
    launches++;
  }
  unsigned flags;
  if (get_state(0, &flags, &is_active)) return 1;
  printf("%u\n", flags);
  return launches != 2;
}
