/* Structs by value in each class of the calling convention, function pointers and variadic calls. */
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include "../cases/check.h"

typedef struct { char a, b, c; } Tiny;
typedef struct { float x, y, z; } Floats;
typedef struct { double d; int i; } Mixed;
typedef struct { long values[3]; char last; } Large;

static Tiny rotate(Tiny t) { return (Tiny){t.b, t.c, t.a}; }
static Floats scale(Floats f, float by) { return (Floats){f.x * by, f.y * by, f.z * by}; }
static Mixed swap(Mixed m) { return (Mixed){m.i, m.d}; }
static Large bump(int by, Large l) {
  l.values[2] += by, l.last++;
  return l;
}
/* The registers run out in the middle. */
static double crowd(int a, int b, int c, int d, int e, ldiv_t pair, Mixed m, signed char s, Large l) {
  return a + b + c + d + e + pair.rem + m.d + s + l.last;
}
static unsigned char narrow(short s) { return s; }
static int descending(const void *a, const void *b) { return *(const int *)b - *(const int *)a; }
static int (*choose(int which))(int) { return which ? abs : toupper; }
inline __attribute__((always_inline)) int square(int x) { return x * x; }
int later();
/* A static name may be one that libc has too. */
static int write(void) { return 1; }

int main(void) {
  Large large = {{1, 2, 3}, 4}, bumped = bump(10, large);
  CHECK(rotate((Tiny){1, 2, 3}).c == 1 && scale((Floats){1, 2, 3}, 2).z == 6);
  CHECK(swap((Mixed){2.5, 7}).d == 7 && swap((Mixed){2.5, 7}).i == 2);
  CHECK(large.values[2] == 3 && bumped.values[2] == 13 && bump(1, bumped).last == 6);
  CHECK_EQ(crowd(1, 2, 3, 4, 5, ldiv(47, 10), (Mixed){0.5}, -1, large), 25.5);
  CHECK(div(7, 2).rem == 1 && narrow(-1) == 255 && later(2.5f) == 5 && square(3) == 9);
  CHECK(strcmp(inet_ntoa((struct in_addr){htonl(0x01020304)}), "1.2.3.4") == 0);

  int values[] = {2, 9, 4};
  qsort(values, 3, sizeof *values, descending);
  CHECK(values[0] == 9 && choose(1)(-3) == 3 && (*choose(0))('a') == 'A' && isdigit('7'));

  char text[80];
  snprintf(text, sizeof text, "%d %.1f %s %ld %c", -1, 2.5f, "x", 1L << 33, 'y');
  CHECK(strcmp(text, "-1 2.5 x 8589934592 y") == 0);
  snprintf(text, sizeof text, "%g%g%g%g%g%g%g%g%g%g", 0., 1., 2., 3., 4., 5., 6., 7., 8., 9.);
  CHECK(strcmp(text, "0123456789") == 0);
  double parsed = 0;
  CHECK(sscanf("0x1p3", "%la", &parsed) == 1 && parsed == 8 && write() == 1);
  errno = 0;
  strtol("99999999999999999999", NULL, 10);
  CHECK_EQ(errno, ERANGE);
  return done();
}

int later(double x) { return 2 * x; }
