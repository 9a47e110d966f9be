/* A listed item cannot extend what is already mapped. */
#include "stop.h"

int main(void) {
  int cells[8] = {0};
#pragma omp target enter data map(to: cells[0:4])
  before();
#pragma omp target map(tofrom: cells[2:6]) /* stops: cells[2:6] | only in part */
  cells[2] = 1;
  return after();
}
