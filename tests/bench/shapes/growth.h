/* The driver of every shape of data. A shape defines these and includes this file last:
     DEVICE_BYTES                 what one element, which is one block, takes on the device
     static void build(long n);   makes n elements
     static void enter(void), update_to(void), update_from(void), leave(void);
     static void launch(void);    adds one to a counter inside the last element
     static long counter(void);   reads that counter on the host
   Usage: PROGRAM ELEMENTS ROUNDS. Prints each operation's least processor time, in
   nanoseconds per element. Then prints the bytes per element that the first `enter` adds to the
   process once it is done, and at most, less DEVICE_BYTES: the host plugin's memory is ours too. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { OPERATIONS = 6 };
static double best[OPERATIONS], start;

static double seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

static void lap(int operation) {
  double now = seconds();
  if (best[operation] == 0 || now - start < best[operation]) best[operation] = now - start;
  start = now;
}

/* A figure of /proc/self/status. */
static double bytes_of(const char *name) {
  FILE *status = fopen("/proc/self/status", "r");
  char line[256];
  while (fgets(line, sizeof line, status) && strncmp(line, name, strlen(name)) != 0) {}
  fclose(status);
  return 1024 * atof(line + strlen(name));
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  long elements = atol(argv[1]), rounds = atol(argv[2]);
  build(elements);
#ifdef AFTER_BUILDING
  AFTER_BUILDING();
#endif
  /* Starting the device takes memory too. */
#pragma omp target
  {}
  double before = bytes_of("VmRSS:");
  enter();
  double held = bytes_of("VmRSS:") - before, peak = bytes_of("VmHWM:") - before;
  leave();

  for (int round = 0; round < rounds; round++) {
    start = seconds();
    enter(), lap(0);
    update_to(), lap(1);
    update_from(), lap(2);
    launch(), lap(3);
    leave(), lap(4);
    launch(), lap(5);
  }
  if (counter() != 2 * rounds) {
    puts("wrong result");
    return 1;
  }
  for (int operation = 0; operation < OPERATIONS; operation++)
    printf("%f\n", best[operation] * 1e9 / elements);
  printf("%f %f\n", held / elements - DEVICE_BYTES, peak / elements - DEVICE_BYTES);
  return 0;
}
