/* `present` is checked on exit data too. */
#include "stop.h"

int main(void) {
  int counts[4] = {0};
#pragma omp target enter data map(to: counts)
#pragma omp target exit data map(present, from: counts)
  before();
#pragma omp target exit data map(present, from: counts) /* stops: present | counts */
  return after();
}
