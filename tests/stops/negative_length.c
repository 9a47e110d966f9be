/* A negative length must not become a huge copy. */
#include "stop.h"

int main(void) {
  int a[4] = {0}, *p = a, n = at_run_time(-2);
  before();
#pragma omp target map(tofrom: p[0:n]) /* stops: p[0:n] */
  p[0] = 1;
  return after();
}
