/* A bound that adds a constant has C's value, and sections that it nests share one block. */
#include "check.h"

int main(void) {
  int a[16] = {0}, i = 3, calls = 0;
  unsigned wraps = -1;
  unsigned char narrow = 255;
  unsigned long size = 12;

#pragma omp target map(to: a[i:6]) map(from: a[i + 2:2])
  for (int k = 3; k < 9; k++) a[k] = k;
  for (int k = 0; k < 16; k++) CHECK_EQ(a[k], k == 5 || k == 6 ? k : 0);

#pragma omp target data map(to: a[wraps + 2:narrow - 253], a[size - 2:1], a[calls++ + 14:1])
  for (int k = 0; k < 16; k++) CHECK_EQ(MAPPED(&a[k]), k == 1 || k == 2 || k == 10 || k == 14);
  CHECK_EQ(calls, 1);
  for (int k = 0; k < 16; k++) CHECK(!MAPPED(&a[k]));
  return done();
}
