/* With `present`, an update of absent storage is an error, not a no-op. */
#include "stop.h"

int main(void) {
  int a[8] = {0};
#pragma omp target enter data map(to: a[0:4])
#pragma omp target update from(present: a[0:4])
  before();
#pragma omp target update from(present: a[4:4]) /* stops: present | a[4:4] */
  return after();
}
