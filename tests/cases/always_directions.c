/* `always` belongs to the direction of its own clause. */
#include "check.h"

struct Pair { int in, out, rest; };

int main(void) {
  int x = 1, seen = 0;
  struct Pair p = {1, 2, 3};
#pragma omp target enter data map(to: x, p)

  x = 2;
#pragma omp target map(always, to: x) map(from: x) map(from: seen)
  seen = x++;
  CHECK(seen == 2 && x == 2);

  x = 50;
#pragma omp target map(to: x) map(always, from: x) map(from: seen)
  seen = x++;
  CHECK(seen == 3 && x == 4);

  p.in = 10, p.out = 20, p.rest = 30;
#pragma omp target map(always, to: p.in) map(always, from: p.out) map(tofrom: p.rest)
  p.out += p.in++ + p.rest++;
  CHECK(p.in == 10 && p.out == 15 && p.rest == 30);

  p.in = 100;
#pragma omp target map(tofrom: p) map(always, to: p.in) map(from: seen)
  seen = p.in++ + p.out + p.rest;
  CHECK(seen == 119 && p.in == 100 && p.rest == 30);
#pragma omp target exit data map(delete: x, p)

  /* With fresh storage the plain direction copies too. */
  x = 7;
#pragma omp target map(always, to: x) map(from: x)
  x++;
  CHECK_EQ(x, 8);
#pragma omp target map(always, from: x) map(to: x)
  x++;
  CHECK(x == 9 && !MAPPED(&x));
  return done();
}
