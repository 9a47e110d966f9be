/* Scalars of every type reach a region by value, whatever their width and position. */
#include "check.h"

enum Sign { MINUS = -1, PLUS = 1 };

int main(void) {
  signed char c = -3;
  unsigned char uc = 250;
  float f = -1.5f;
  short s = -300;
  double d = 1e100;
  unsigned short us = 65000;
  _Bool yes = 1, no = 0;
  int i = -70000;
  unsigned u = 4000000000u;
  float tiny = 1e-30f;
  long l = -(1L << 50);
  enum Sign sign = MINUS;
  const double half = 0.5;
  double seen[14];

#pragma omp target map(from: seen)
  {
    seen[0] = c, seen[1] = uc, seen[2] = f, seen[3] = s, seen[4] = d, seen[5] = us, seen[6] = yes;
    seen[7] = no, seen[8] = i, seen[9] = u, seen[10] = tiny, seen[11] = l, seen[12] = sign;
    seen[13] = half;
    double *address = &d;
    *address = f = c = 0;
  }
  double sent[14] = {c, uc, f, s, d, us, yes, no, i, u, tiny, l, sign, half};
  for (int k = 0; k < 14; k++)
    CHECK_EQ(seen[k], sent[k]);
  CHECK(d == 1e100 && f == -1.5f && c == -3);

  /* A scalar is firstprivate even when an enclosing region has mapped it. */
#pragma omp target data map(tofrom: i)
  {
    i = 5;
#pragma omp target map(from: l)
    l = i++;
  }
  CHECK(l == 5 && i == -70000);
  return done();
}
