/* Usage: PROGRAM directives|routines THREADS. Each thread copies a buffer of its own in, launches a
   kernel on it and copies it back, over and over. Prints the steps per second of all together. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "seconds.h"

enum { N = 64, MOST_THREADS = 2 };
static const double PERIOD = 0.2;
static int uses_routines;

static void step_by_directive(long *cells) {
#pragma omp target map(tofrom: cells[0:N])
  cells[0]++;
}

/* This maps nothing, so any limit that it meets is in libomptarget. */
static void step_by_routines(long *cells, long *on_device) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  omp_target_memcpy(on_device, cells, N * sizeof *cells, 0, 0, device, host);
#pragma omp target is_device_ptr(on_device)
  on_device[0]++;
  omp_target_memcpy(cells, on_device, N * sizeof *cells, 0, 0, host, device);
}

static void *count_steps(void *unused) {
  long cells[N] = {0}, *on_device = omp_target_alloc(sizeof cells, omp_get_default_device());
  for (double start = seconds(); seconds() - start < PERIOD;)
    if (uses_routines) step_by_routines(cells, on_device);
    else step_by_directive(cells);
  omp_target_free(on_device, omp_get_default_device());
  return (void *)cells[0];
}

int main(int argc, char **argv) {
  int count = argc == 3 ? atoi(argv[2]) : 0;
  if (count < 1 || count > MOST_THREADS) return 2;
  uses_routines = strcmp(argv[1], "routines") == 0;
  long warm_up[N] = {0}, steps = 0;
  step_by_directive(warm_up);

  pthread_t threads[MOST_THREADS];
  for (int t = 0; t < count; t++) pthread_create(&threads[t], NULL, count_steps, NULL);
  for (int t = 0; t < count; t++) {
    void *result;
    pthread_join(threads[t], &result);
    steps += (long)result;
  }
  printf("%f\n", steps / PERIOD);
  return steps == 0;
}
