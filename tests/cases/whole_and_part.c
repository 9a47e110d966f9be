/* A struct and its own members may be listed together; each byte moves as any of its items asks. */
#include "check.h"

struct Inner { int a, b; };
struct Outer { int x; struct Inner in; int cells[4]; int y; };

int main(void) {
  struct Outer o = {1, {2, 3}, {4, 5, 6, 7}, 8};
  int n = 2;

#pragma omp target map(from: o.in.b, o.cells[1:n]) map(to: o)
  {
    o.in.b += o.x++ + o.in.a++ + o.y++;
    for (int i = 0; i < 4; i++)
      o.cells[i] *= 10;
  }
  CHECK(o.x == 1 && o.in.a == 2 && o.in.b == 14 && o.y == 8);
  CHECK(o.cells[0] == 4 && o.cells[1] == 50 && o.cells[2] == 60 && o.cells[3] == 7);

#pragma omp target data map(alloc: o) map(to: o.in) map(from: o.in.a, o.y)
  {
    CHECK(MAPPED(&o.x));
#pragma omp target
    o.x = o.y = o.in.a += o.in.b++;
  }
  CHECK(o.x == 1 && o.in.a == 16 && o.in.b == 14 && o.y == 16 && !MAPPED(&o));
  return done();
}
