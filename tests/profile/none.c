/* Every copy here is needed, though many look as if they were not. */
#include <stdlib.h>

#define N 100000

#pragma omp declare target
double weights[N];
#pragma omp end declare target

static double *kept;

static void release(void) {
#pragma omp target exit data map(release: kept[0:N])
}

int main(void) {
  double *a = calloc(N, sizeof(double)), *b = calloc(N, sizeof(double));
  double *c = calloc(N, sizeof(double)), *d = calloc(N, sizeof(double));
  kept = calloc(N, sizeof(double));
  atexit(release);
#pragma omp target enter data map(to: kept[0:N])

  /* The host's bytes never change, but each copy resets what the kernel has changed. */
#pragma omp target data map(alloc: a[0:N])
  for (int step = 0; step < 10; step++) {
#pragma omp target update to(a[0:N])
#pragma omp target map(to: b[0:N])
    { a[N - 1] += 1; b[N - 1] += 1; weights[step] = a[N - 1] + b[N - 1]; }
  }

  /* The results are the same each time, but the kernel does work them out. */
  for (int step = 0; step < 10; step++) {
#pragma omp target map(from: c[0:N])
    for (int i = 0; i < N; i++) c[i] = 0;
  }

  /* The host changes one byte of the input, and the device one of the output. */
  for (int step = 0; step < 10; step++) {
    c[N / 2] = step + 1;
#pragma omp target map(to: c[0:N]) map(tofrom: d[0:N])
    d[0] += c[N / 2];
  }
#pragma omp target update from(weights)
  return d[0] != 55 || weights[9] != 2;
}
