/* Each value of an iterator has its own length, and each is checked. */
#include "stop.h"

int main(void) {
  int r0[1], r1[1], r2[1], *rows[3] = {r0, r1, r2};
  int n = at_run_time(3);
  before();
#pragma omp target enter data map(iterator(int i = 0:n), alloc: rows[i][0:1 - i]) /* stops: rows[i][0:1 */
  return after();
}
