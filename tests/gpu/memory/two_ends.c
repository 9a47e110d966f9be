/* The two ends of 64 MiB, on both kinds of data directive. */
#include <stdlib.h>

static void add_ends(double *low, double *high) {
#pragma omp target
  high[7] += low[0];
}

int main(void) {
  long n = 8 << 20;
  double *a = calloc(n, sizeof *a);
  a[0] = 1;
#pragma omp target data map(a[0:8], a[n-8:8])
  add_ends(a, a + n - 8);
#pragma omp target enter data map(to: a[0:8], a[n-8:8])
  add_ends(a, a + n - 8);
#pragma omp target exit data map(from: a[0:8], a[n-8:8])
  return a[n - 1] != 2;
}
