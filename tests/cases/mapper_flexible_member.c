/* A mapper may extend a struct by its flexible array member, also behind a pointer. */
#include <stdlib.h>
#include "check.h"

struct Packet { int length; short words[]; };
#pragma omp declare mapper(struct Packet p) map(p.length, p.words[0:p.length])
typedef struct { struct Packet *packet; } Slot;
#pragma omp declare mapper(Slot s) map(s, s.packet[0:1])

static struct Packet *make(int length) {
  struct Packet *p = calloc(1, sizeof *p + length * sizeof(short));
  p->length = length;
  return p;
}

int main(void) {
  Slot slots[3] = {{make(5)}, {make(0)}, {make(40)}};
  struct Packet *last = slots[2].packet;

#pragma omp target data map(tofrom: slots)
  {
    CHECK(MAPPED(&last->words[39]));
#pragma omp target
    for (int s = 0; s < 3; s++)
      for (int i = 0; i < slots[s].packet->length; i++)
        slots[s].packet->words[i] = i;
    CHECK_EQ(last->words[39], 0);
  }
  CHECK(slots[0].packet->words[4] == 4 && last->words[39] == 39 && !MAPPED(last));

#pragma omp target map(tofrom: last[0:1])
  last->words[39]++;
  CHECK_EQ(last->words[39], 40);
  return done();
}
