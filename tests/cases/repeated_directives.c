/* A directive that runs many times, or inside itself, starts afresh each time. */
#include "check.h"

struct Acc { long sum; int unused; long *terms; };

static void nest(int *a, int depth) {
  if (depth == 0)
    return;
  int *p = a + depth;
#pragma omp target data map(tofrom: p[0:1]) use_device_ptr(p)
  {
    nest(a, depth - 1);
    CHECK(p == ON_DEVICE(a + depth) && !MAPPED(a + depth - 1));
#pragma omp target is_device_ptr(p)
    p[0] += depth;
  }
}

int main(void) {
  long terms[5] = {1, 2, 3, 4, 5};
  int a[6] = {0, 10, 20, 30, 40, 50};
  struct Acc acc = {0, 0, terms};

  for (int n = 0; n < 12; n++) {
#pragma omp target map(tofrom: acc.sum) map(to: acc.terms, acc.terms[0:n % 6])
    for (int i = 0; i < n % 6; i++)
      acc.sum += acc.terms[i];
  }
  CHECK_EQ(acc.sum, 70);

  nest(a, 5);
  for (int i = 0; i < 6; i++)
    CHECK_EQ(a[i], 11 * i);

  /* Stack space that was taken on each round would run out here. */
  for (int round = 0; round < 400000; round++) {
#pragma omp target data map(to: acc.sum, acc.terms[0:round % 5], a) if(round % 100000 == 0)
    acc.unused++;
  }
  CHECK(acc.unused == 400000 && !MAPPED(terms));
  return done();
}
