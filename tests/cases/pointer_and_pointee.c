/* A pointer variable that is itself mapped is attached, not passed by value. */
#include "check.h"

static double *global;

int main(void) {
  double a[3] = {1, 2, 3}, b[3] = {4, 5, 6}, *p = a;
  global = b;

#pragma omp target map(tofrom: p, p[0:3]) map(to: global[1:2], global)
  p[2] += global[2]++;
  CHECK(a[2] == 9 && b[2] == 6 && p == a && global == b && !MAPPED(&p) && !MAPPED(&global));

#pragma omp target data map(to: p) map(tofrom: p[0:3])
  {
    a[0] = 0;
#pragma omp target map(alloc: p)
    p[1] = p[0];
  }
  CHECK(a[0] == 1 && a[1] == 1);

  /* A pointer that is only copied keeps its bits, even if they point into mapped storage. */
  unsigned long bits = 0;
#pragma omp target data map(to: a)
#pragma omp target map(to: p) map(from: bits)
  bits = (unsigned long)p;
  CHECK(bits == (unsigned long)a);

#pragma omp target map(from: p)
  p = 0;
  CHECK(p == 0);
  return done();
}
