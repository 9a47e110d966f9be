/* A pointer that a region uses is translated if it points into storage that is
   present or that the same construct maps, and otherwise keeps its value. */
#include "check.h"

struct Pair { int a, b; };

int main(void) {
  int a[8] = {0}, b[4] = {0}, elsewhere = 0;
  struct Pair s = {1, 2};
  int *inner = &a[5], *member = &s.b, *stray = &elsewhere, *whole = b;
  unsigned long bits = 0;

#pragma omp target map(to: a, s) map(from: bits)
  {
    *inner = *member = 7;
    bits = a[5] + s.b;
    inner++;
  }
  CHECK(bits == 14 && a[5] == 0 && s.b == 2 && inner == &a[5]);

  /* Here the storage is mapped implicitly too. */
#pragma omp target map(from: bits)
  bits = (inner == &a[5]) + (&s.b == member);
  CHECK_EQ(bits, 2);

  /* The pointer is the base of a mapped section that starts further on. */
#pragma omp target data map(tofrom: whole[2:2])
  {
#pragma omp target
    whole[3] = 4;
    CHECK_EQ(b[3], 0);
  }
  CHECK_EQ(b[3], 4);

#pragma omp target map(from: bits)
  bits = (unsigned long)stray;
  CHECK(bits == (unsigned long)&elsewhere);

#pragma omp target map(to: a) firstprivate(inner) map(from: bits)
  bits = (unsigned long)inner + a[0];
  CHECK(bits == (unsigned long)&a[5]);
  return done();
}
