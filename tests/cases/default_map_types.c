/* Without a map type, an item is `to` on enter data, `from` on exit data and `tofrom` elsewhere. */
#include "check.h"

int main(void) {
  int a[2] = {1, 2}, x = 3;

#pragma omp target map(a, x)
  a[1] += x++;
  CHECK(a[1] == 5 && x == 4);

#pragma omp target data map(a[1:1])
  {
    a[1] = 0;
#pragma omp target map(a[1:1])
    a[1]++;
  }
  CHECK_EQ(a[1], 6);

#pragma omp target enter data map(a)
  a[0] = 0;
#pragma omp target
  a[0]++;
#pragma omp target exit data map(a)
  CHECK(a[0] == 2 && !MAPPED(a));

  /* These are ordinary names when no colon follows. */
  int to = 1, always = 2, present = 3, mapper = 4, iterator = 5, from[2] = {0};
#pragma omp target map(to, always, present) map(mapper, iterator) map(from[to:1])
  from[1] = to++ + always++ + present + mapper + iterator;
  CHECK(from[1] == 15 && to == 2 && always == 3);
  return done();
}
