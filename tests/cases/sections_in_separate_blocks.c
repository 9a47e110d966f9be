/* A kernel reaches all the sections that it lists of an array, though they entered as separate
   blocks. */
#include "check.h"

enum { N = 1000 };
static double a[N];

int main(void) {
  double *alias = &a[N - 8];
  a[N - 1] = 5;
#pragma omp target enter data map(to: a[0:8], a[N - 8:8])
  a[N - 1] = 0;
#pragma omp target map(a[0:8], a[N - 8:8])
  {
    a[0] = a[N - 1] + 1;
    a[N - 8] = 2;
    a[7] = alias[0] + 1;
  }
  CHECK_EQ(a[0], 0);
  /* One section is present, and the other is new. */
#pragma omp target map(a[0:8], a[500:2])
  a[501] = a[0] + 1;
  CHECK_EQ(a[501], 7);
#pragma omp target exit data map(from: a[0:8], a[N - 8:8])
  CHECK_EQ(a[0], 6);
  CHECK_EQ(a[7], 3);
  CHECK_EQ(a[N - 8], 2);
  CHECK_EQ(a[N - 1], 5);
  CHECK(!MAPPED(&a[0]) && !MAPPED(&a[500]) && !MAPPED(&a[N - 1]));
  return done();
}
