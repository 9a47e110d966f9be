/* An implicit map of a variable that is only partly present uses that part. */
#include "check.h"

struct Big { double history[32]; int a, b; int *items; double more[32]; };

int main(void) {
  int line[10] = {0}, items[2] = {1, 2};
  struct Big big = {{0}, 3, 4, items, {0}};

#pragma omp target data map(tofrom: line[3:4], big.a, big.b)
  {
#pragma omp target
    line[5] = big.b += big.a;
    CHECK(line[5] == 0 && big.b == 4 && !MAPPED(&line[0]) && !MAPPED(big.history));
  }
  CHECK(line[5] == 7 && big.b == 7 && !MAPPED(&line[3]) && !MAPPED(&big.a));

  /* Naming only a pointee does not stop its struct from being mapped implicitly. */
#pragma omp target map(to: big.items[0:2])
  big.a = big.items[1]++ + big.b;
  CHECK(big.a == 9 && items[1] == 2 && big.items == items && !MAPPED(&big.items));
  return done();
}
