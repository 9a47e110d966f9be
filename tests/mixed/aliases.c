/* Clang's directive counts once a block that two of its items name, so that ours can release it. */
#include <stdio.h>
void finish(double *x, double *y);
#ifdef CALLER
int main(void) {
  double a[8] = {0}, *x = a, *y = a;
#pragma omp target enter data map(to: x[0:8], y[0:8])
  a[0] = 100;
  finish(x, y);
  printf("%g %g, want 0 7\n", a[0], a[1]);
  return a[0] != 0 || a[1] != 7;
}
#else
void finish(double *x, double *y) {
#pragma omp target
  x[1] = 7;
#pragma omp target exit data map(from: x[0:8], y[0:8])
}
#endif
