/* `defaultmap(present)` applies the modifier to what the region uses. */
#include "stop.h"

int main(void) {
  int counts[4] = {0};
  before();
#pragma omp target defaultmap(present: aggregate) /* stops: present | counts */
  counts[0] = 1;
  return after();
}
