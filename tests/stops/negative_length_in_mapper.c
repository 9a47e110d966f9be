/* The message names the mapper's item, whichever element has the bad length. */
#include "stop.h"

typedef struct { int len; double *values; } Row;
#pragma omp declare mapper(Row r) map(r, r.values[0:r.len]) /* stops: r.values[0:r.len] */

int main(void) {
  double pool[3] = {0};
  Row rows[3] = {{1, pool}, {1, pool + 1}, {-1, pool + 2}};
  before();
#pragma omp target enter data map(to: rows)
  return after();
}
