/* A section of a pointer with no length refers to storage that is already
   present, and maps nothing new (OpenMP 6.0). */
#include "check.h"

struct View { int *at; };

int main(void) {
  int a[4] = {1, 2, 3, 4}, absent[2] = {0}, *p = a + 1, *q = absent;
  struct View v = {a};

#pragma omp target data map(tofrom: a)
  {
    a[2] = 0;
#pragma omp target map(p[:]) map(to: v, v.at[:])
    p[1] += v.at[3];
    CHECK_EQ(a[2], 0);
#pragma omp target data map(q[:])
    CHECK(!MAPPED(absent));
  }
  CHECK(a[2] == 7 && !MAPPED(a));
  return done();
}
