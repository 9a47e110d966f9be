/* A pointer may point into the struct that holds it, or into a sibling's pointee. */
#include "check.h"

struct Text { char *data; int length; char small[8]; };
struct Queue { int *begin, *cursor; };

int main(void) {
  struct Text t = {0, 3, "abc"};
  int cells[6] = {0, 1, 2, 3, 4, 5}, is_inside = 0, distance = 0;
  struct Queue q = {cells, cells + 4};
  t.data = t.small;

#pragma omp target map(tofrom: t, t.data[0:0]) map(from: is_inside)
  {
    is_inside = t.data == t.small;
    t.data[1] = 'X';
  }
  CHECK(is_inside && t.small[1] == 'X' && t.data == t.small && !MAPPED(&t));

#pragma omp target map(to: q, q.cursor[0:0]) map(tofrom: q.begin[0:6]) map(from: distance)
  {
    distance = q.cursor - q.begin;
    *q.cursor *= 10;
  }
  CHECK(distance == 4 && cells[4] == 40 && !MAPPED(cells));
  return done();
}
