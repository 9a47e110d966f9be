/* This length times eight bytes wraps round to 16. */
#include "stop.h"

int main(void) {
  double a[2] = {0}, *p = a;
  long n = at_run_time((1L << 61) + 2);
  before();
#pragma omp target enter data map(to: p[0:n]) /* stops: p[0:n] */
  return after();
}
