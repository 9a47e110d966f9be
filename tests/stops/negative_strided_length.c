/* A strided update with a negative count must not walk through memory. */
#include "stop.h"

int main(void) {
  int a[8] = {0}, n = at_run_time(-3);
#pragma omp target enter data map(to: a)
  before();
#pragma omp target update from(a[0:n:2]) /* stops: a[0:n:2] */
  return after();
}
