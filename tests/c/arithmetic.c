/* Integer and floating arithmetic, folded and at run time. `hide` stops the folding. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include "../cases/check.h"

#define hide(x) ({ volatile __typeof__(x) hidden = (x); hidden; })
#define BOTH(a, op, b, want) (CHECK((a op b) == (want)), CHECK((hide(a) op hide(b)) == (want)))
#define CAST(type, a, want) (CHECK((type)(a) == (want)), CHECK((type)hide(a) == (want)))
#define KIND(x) _Generic((x), int: 1, unsigned: 2, long: 3, unsigned long: 4, float: 5, default: 0)

int main(void) {
  BOTH(-7, /, 2, -3), BOTH(-7, %, 2, -1), BOTH(-7, /, 2u, 2147483644), BOTH(-7, %, 4u, 1);
  BOTH(-8, >>, 1, -4), BOTH(0x80000000, >>, 31, 1), BOTH(1L, <<, 40, 1099511627776);
  BOTH(-1, <, 1u, 0), BOTH(-1L, <, 1u, 1), BOTH(UINT_MAX, +, 1, 0), BOTH(5, ^, 3, 6);
  BOTH((char)100, +, (char)100, 200), BOTH((uint8_t)1, -, (uint8_t)2, -1);
  BOTH(1, /, 4.0, 0.25), BOTH(0.1f, ==, 0.1, 0), BOTH(2, &&, 0.5, 1), BOTH(0, ||, 0.0, 0);
  BOTH(NAN, !=, NAN, 1), BOTH(NAN, >=, 0, 0), BOTH(3, >=, 3, 1), BOTH(3, >, 3, 0);

  CAST(int8_t, 200, -56), CAST(uint16_t, -1, 65535), CAST(bool, 256, 1), CAST(bool, 0.25, 1);
  CAST(int, -2.9, -2), CAST(uint8_t, 200.5, 200), CAST(double, (int8_t)-3, -3);
  CAST(double, UINT64_MAX, 0x1p64), CAST(uint64_t, 0x1.8p63, 0xc000000000000000);
  CAST(float, 16777217, 16777216), CAST(long, UINT_MAX, 4294967295), CAST(double, (uint8_t)250, 250);

  CHECK(KIND(2147483648) == 3 && KIND(0x80000000) == 2 && KIND('a') == 1 && KIND(1u + 1L) == 3);
  CHECK(KIND(sizeof 1) == 4 && KIND(1 + 1.f) == 5 && KIND(1 << 1L) == 1 && KIND(1 ? 1 : 1u) == 2);
  CHECK(010 == 8 && 0 == 00 && 0b101 == 5 && '\377' == -1 && '\n' == 10 && L'é' == 233);
  CHECK(~0u == UINT_MAX && ~hide((uint8_t)1) == -2 && -hide(1u) == UINT_MAX && !hide(0.0));
  CHECK(DBL_MAX > 1e308 && DBL_EPSILON == 0x1p-52 && FLT_MIN == 0x1p-126f && 1. + .5e1 == 6);

  uint8_t small = 250;
  bool flag = false;
  int whole = 7;
  double real = 1.5;
  CHECK((small += 10) == 4 && small-- == 4 && --small == 2 && (whole *= 1.5) == 10);
  flag++, flag++, real++;
  CHECK(flag == 1 && real == 2.5);

  CHECK(isnan(hide(NAN)) && !isnan(real) && isinf(hide(-HUGE_VAL)) == -1 && !isfinite(INFINITY));
  CHECK(signbit(-hide(0.0)) && !signbit(1.f) && isnormal(real) && !isnormal(DBL_MIN / 2));
  CHECK(fpclassify(0.f) == FP_ZERO && fpclassify(real) == FP_NORMAL && fpclassify(NAN) == FP_NAN);
  CHECK(isunordered(NAN, 1.0) && !isunordered(1.0, 1.0) && isgreater(real, 1.0));
  CHECK(sqrt(hide(6.25)) == 2.5 && fabsf(hide(-2.f)) == 2 && pow(real, 2) == 6.25);
  return done();
}
