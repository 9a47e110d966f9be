/* For cases about races. The other threads must not use CHECK. */
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 4 };

/* Calls `work` on every thread at once, with the thread's number. Gives the sum of the results. */
static long sum_over_threads(void *(*work)(void *number)) {
  pthread_t threads[THREADS];
  long sum = 0;
  for (long t = 0; t < THREADS; t++) pthread_create(&threads[t], NULL, work, (void *)t);
  for (long t = 0; t < THREADS; t++) {
    void *result;
    pthread_join(threads[t], &result);
    sum += (long)result;
  }
  return sum;
}

/* Keeps the threads from falling into step. */
static void dawdle(unsigned *seed) {
  for (volatile int i = rand_r(seed) % 2000; i > 0; i--) {}
}
