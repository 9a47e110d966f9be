/* `ompx_hold` does not weaken `present`. */
#include "stop.h"

int main(void) {
  int totals[4] = {0};
  before();
#pragma omp target data map(ompx_hold, present, to: totals) /* stops: totals */
  totals[0] = 1;
  return after();
}
