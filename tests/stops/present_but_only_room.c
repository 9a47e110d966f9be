/* The room that a struct keeps for its pointers does not make it present. */
#include "stop.h"

int main(void) {
  double values[2] = {0};
  struct { int len; double *values; int spare; } row = {2, values};
#pragma omp target enter data map(to: row.len, row.values[0:2])
  before();
#pragma omp target enter data map(present, to: row) /* stops: 'row' | only in part */
  return after();
}
