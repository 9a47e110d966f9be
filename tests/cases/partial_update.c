/* An update of an array that is present in part moves that part. */
#include "check.h"

int a[100];

int main(void) {
#pragma omp target data map(to: a[0:50])
  {
#pragma omp target map(a[0:50])
    a[1] = 7;
    a[50] = 8;
#pragma omp target update from(a)
  }
  CHECK_EQ(a[1], 7);
  CHECK_EQ(a[50], 8);
  return done();
}
