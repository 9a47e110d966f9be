/* Members that are far apart, and an offset that does not fit in 32 bits. */
#include <stdlib.h>
#include "check.h"

struct Sparse { int first; char filler[1 << 20]; int last; double tail[4]; };

int main(void) {
  struct Sparse *s = calloc(1, sizeof *s);
  s->first = 1, s->last = 2;
#pragma omp target data map(tofrom: s->last, s->first)
  {
    s->filler[0] = s->filler[(1 << 20) - 1] = 5;
#pragma omp target map(alloc: s->first, s->last)
    s->last += s->first++;
  }
  CHECK(s->first == 2 && s->last == 3 && s->filler[0] == 5 && s->filler[(1 << 20) - 1] == 5);

  /* The offset is 2 to the 33rd bytes, from a subscript that is an int. */
  int far = 1 << 30;
  double *origin = (double *)((unsigned long)s->tail - (1UL << 33));
#pragma omp target map(tofrom: origin[far:4])
  origin[far + 3] = 7;
  CHECK(s->tail[3] == 7 && !MAPPED(s->tail));
  free(s);
  return done();
}
