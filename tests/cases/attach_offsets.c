/* An attached pointer keeps its subscripts when the section starts past it or before it. */
#include "check.h"

struct Window { long *ahead, *behind, *inside; };

int main(void) {
  long a[40], b[8], c[8];
  for (int i = 0; i < 40; i++)
    a[i] = b[i % 8] = c[i % 8] = i;
  struct Window w = {a, b + 4, c + 5};
  long *centre = b + 4;
  int first = 30, back = -3;

#pragma omp target map(tofrom: w, w.ahead[first:5], w.behind[back:6], c, w.inside[0:0])
  {
    w.ahead[34] += w.behind[-3];
    w.behind[2] = w.inside - c;
    w.inside[-1] = -1;
  }
  CHECK(a[34] == 67 && b[6] == 5 && c[4] == -1);
  CHECK(w.ahead == a && w.behind == b + 4 && w.inside == c + 5);

#pragma omp target data map(tofrom: centre[-2:3])
  {
    CHECK(!MAPPED(&b[1]) && MAPPED(&b[2]) && MAPPED(&b[4]) && !MAPPED(&b[5]));
#pragma omp target map(alloc: centre[-2:3])
    centre[-2] = 0;
    CHECK_EQ(b[2], 34);
  }
  CHECK_EQ(b[2], 0);
  return done();
}
