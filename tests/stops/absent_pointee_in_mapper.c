/* The outer clause's `present` reaches the mapper's items. */
#include "stop.h"

typedef struct { int len; double *values; } Row;
#pragma omp declare mapper(deep: Row r) map(r, r.values[0:r.len])

int main(void) {
  double values[2] = {0};
  Row row = {2, values};
#pragma omp target enter data map(to: row)
  before();
#pragma omp target enter data map(present, mapper(deep), to: row) /* stops: present */
  return after();
}
