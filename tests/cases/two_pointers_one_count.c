/* One directive changes a block's count once, even when two pointers name different parts of it. */
#include "check.h"

int main(void) {
  int pair[2] = {1, 2}, *left = &pair[0], *right = &pair[1];
#pragma omp target enter data map(to: pair)
#pragma omp target enter data map(alloc: left[:1], right[:1])
  pair[1] = -1;
#pragma omp target exit data map(release: pair)
#pragma omp target exit data map(from: right[:1])
  CHECK_EQ(pair[1], 2);
  CHECK(!MAPPED(pair));
  return done();
}
