/* Threads make the same mistake with data of their own, beside a table that they share. */
#include <stdlib.h>

#define N 20000

static void work(double *table) {
  double *own = calloc(N, sizeof(double)), sum = 0;
  for (int step = 0; step < 50; step++) {
#pragma omp target map(to: own[0:N], table[0:N]) map(tofrom: sum) /* finds: Copied in again | own[0: | 196 of 200 times */
    sum += own[step] + table[step];
  }
}

int pthread_create(unsigned long *, void *, void (*)(double *), double *);
int pthread_join(unsigned long, void **);

int main(void) {
  double *table = calloc(N, sizeof(double));
  unsigned long threads[4];
#pragma omp target data map(to: table[0:N])
  {
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, work, table);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
  }
  return 0;
}
