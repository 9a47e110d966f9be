/* `long double` keeps its 64 bits of precision, in arithmetic and through calls. */
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#include "../cases/check.h"

static const long double tenth = 0.1L;
static long double table[] = {1, -2.5, 0x1.5555555555555556p-2L};
typedef struct { char tag; long double value; } Boxed;

/* The seventh integer leaves the stack misaligned for what follows it. */
static long double crowded(int a, int b, int c, int d, int e, int f, int g, long double x, Boxed y) {
  x += a + b + c + d + e + f + g;
  return x - y.value;
}

int main(void) {
  long double one = table[0], old = 0, sum = 0;
  CHECK(one + LDBL_EPSILON > one && (double)(one + LDBL_EPSILON) == 1 && tenth != 0.1);
  CHECK(one / 3 == table[2] && one / 10 == tenth && -table[1] * 2 - one == 4 && !(one < one));
  long double nan = (one - 1) / (one - 1);
  CHECK(nan != nan && !(nan <= one) && !(nan >= one) && one <= one && (one ? 1 : 0));
  for (int i = 0; i < 3; i++)
    old = sum++;
  CHECK(old == 2 && sum == 3);

  uint64_t all_ones = UINT64_MAX;
  long double large = all_ones;
  CHECK(large == 0x1p64L - 1 && (uint64_t)large == UINT64_MAX && (uint64_t)(large - 1) == all_ones - 1);
  CHECK((int)table[1] == -2 && (float)table[1] == -2.5f && (unsigned char)(sum * 80) == 240);

  CHECK(crowded(1, 1, 1, 1, 1, 1, 1, one, (Boxed){'b', 0.5}) == 7.5 && one == 1);
  CHECK(sqrtl(sum * 3) == 3 && fabsl(table[1]) == 2.5);
  char text[40];
  snprintf(text, sizeof text, "%d%d%d%d %.20Lf %g", 1, 2, 3, 4, table[2], 0.5);
  CHECK(strcmp(text, "1234 0.33333333333333333334 0.5") == 0);
  return done();
}
