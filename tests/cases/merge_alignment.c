/* Members keep their alignment on the device when the mapped range starts at an odd offset. */
#include <stdlib.h>
#include "check.h"

struct Sample { char unused, flag; short id; int count; double value; _Alignas(16) float lanes[4]; };
struct Holder { struct Sample *sample; };
#pragma omp declare mapper(tail: struct Sample s) map(s.flag, s.id, s.count, s.value, s.lanes)

#define MISALIGNMENT(s) \
  ((unsigned long)&(s).id % 2 + (unsigned long)&(s).count % 4 + (unsigned long)&(s).value % 8 + \
   (unsigned long)&(s).lanes[0] % 16)

int main(void) {
  struct Sample s = {0, 1, 2, 3, 4, {5}}, *p = &s, many[3] = {{0}};
  struct Holder h = {&s};
  long off = -1;

#pragma omp target map(tofrom: s.flag, s.id, s.count, s.value, s.lanes) map(from: off)
  off = MISALIGNMENT(s), s.value++;
  CHECK_EQ(off, 0);

#pragma omp target map(to: p->flag, p->id, p->count, p->value, p->lanes) map(from: off)
  off = MISALIGNMENT(*p);
  CHECK_EQ(off, 0);

#pragma omp target map(to: h) map(from: off) \
    map(tofrom: h.sample->flag, h.sample->id, h.sample->count, h.sample->value, h.sample->lanes)
  off = MISALIGNMENT(*h.sample), h.sample->value++;
  CHECK_EQ(off, 0);

#pragma omp target map(mapper(tail), tofrom: many) map(from: off)
  off = MISALIGNMENT(many[0]) + MISALIGNMENT(many[2]);
  CHECK_EQ(off, 0);

#pragma omp target enter data map(mapper(tail), to: s)
  CHECK_EQ((unsigned long)ON_DEVICE(s.lanes) % 16, 0);
#pragma omp target exit data map(mapper(tail), from: s)
  CHECK(s.value == 6 && !MAPPED(&s.flag));
  return done();
}
