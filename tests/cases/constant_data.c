/* Read-only storage is never written back, whether it is mapped implicitly or as `tofrom`. */
#include "check.h"

struct Limits { int low, high; };
static const int squares[4] = {0, 1, 4, 9};
static const struct Limits limits = {2, 30};

int main(void) {
  const char *word = "map";
  int sum = 0;

#pragma omp target map(from: sum) map(to: word[0:4])
  sum = squares[3] + limits.high + word[1];
  CHECK_EQ(sum, 39 + 'a');

#pragma omp target map(tofrom: sum, squares) map(limits)
  sum = squares[2] + limits.low;
  CHECK_EQ(sum, 6);
  return done();
}
