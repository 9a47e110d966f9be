/* Under `self_maps`, a kernel works on the host's own variables. */
#include "../cases/check.h"

#pragma omp requires self_maps

int main(void) {
  int x = 1, *seen = 0;
#pragma omp target defaultmap(self: all)
  x = 2, seen = &x;
  CHECK(x == 2 && seen == &x);
  return done();
}
