/* Each behaviour of `defaultmap`, for each category; an explicit clause comes first. */
#include "check.h"

struct Range { int low, high; };

int main(void) {
  int x = 1, y = 2, a[2] = {3, 4}, *p = a;
  struct Range r = {5, 6};

#pragma omp target defaultmap(firstprivate: aggregate) defaultmap(from: scalar)
  x = a[0]++ + r.low++;
  CHECK(x == 8 && a[0] == 3 && r.low == 5);

#pragma omp target defaultmap(tofrom) map(to: y)
  r.high = a[1] = x++ + y++;
  CHECK(x == 9 && y == 2 && a[1] == 10 && r.high == 10);

#pragma omp target defaultmap(alloc: aggregate) defaultmap(default: scalar) map(from: y)
  {
    a[0] = r.low = x++;
    y = a[0] + r.low;
  }
  CHECK(y == 18 && x == 9 && a[0] == 3 && r.low == 5);

#pragma omp target defaultmap(none) map(tofrom: a) firstprivate(x)
  for (int i = 0; i < 2; i++)
    a[i] = x + sizeof(struct Range);
  CHECK_EQ(a[1], 17);

  /* In C a pointer is not in the category `scalar`. */
#pragma omp target data map(to: a)
  {
#pragma omp target defaultmap(tofrom: scalar)
    y = (*p++)++;
    CHECK(y == 17 && a[0] == 17 && p == a);
#pragma omp target defaultmap(tofrom: pointer) defaultmap(to: scalar)
    p += x++ - 8;
    CHECK(p == a + 1 && x == 9);
  }

#pragma omp target data map(to: x)
  {
    x = 0;
#pragma omp target defaultmap(to: all) map(from: y)
    y = x + r.high++;
    CHECK(y == 19 && r.high == 10);
  }
  return done();
}
