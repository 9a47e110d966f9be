/* Any lvalue can be a list item: an element, a dereference, a member of either. */
#include "check.h"

struct Point { int x, y; };
struct Shape { int kind; union { int radius; float side; }; struct { struct Point at; int layer; }; };

int main(void) {
  int a[4] = {1, 2, 3, 4}, x = 5, *p = &x, *q = a, k = 2;
  struct Point point = {6, 7}, *pp = &point;
  struct Shape shape = {0, {1}, {{2, 3}, 4}};

#pragma omp target map(tofrom: a[k], *p, (*pp).y)
  a[k] += (*p)++ + pp->y++;
  CHECK(a[2] == 15 && x == 6 && point.y == 8);

#pragma omp target data map(to: *(q + 1)) map(to: *pp)
  CHECK(!MAPPED(&a[0]) && MAPPED(&a[1]) && !MAPPED(&a[2]) && MAPPED(&point.y));
#pragma omp target data map(to: (q + k)[0:2])
  CHECK(!MAPPED(&a[1]) && MAPPED(&a[2]) && MAPPED(&a[3]));

#pragma omp target map(to: shape.kind, shape.at.y) map(tofrom: shape.layer)
  shape.layer += shape.at.y++ + shape.kind++;
  CHECK(shape.layer == 7 && shape.at.y == 3 && shape.kind == 0);
  return done();
}
