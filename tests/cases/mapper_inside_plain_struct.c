/* A struct with no mapper of its own still applies its members' default mappers,
   in arrays and at any depth, also when it is mapped implicitly. */
#include "check.h"

typedef struct { int n; int *items; } List;
#pragma omp declare mapper(List l) map(l, l.items[0:l.n])
struct Shelf { char label; List lists[2]; };
struct Store { int open; struct Shelf shelves[2]; List extra; };

static int pool[5];

static int mapped_pointees(void) {
  int digits = 0;
  for (int i = 0; i < 5; i++)
    digits = 10 * digits + MAPPED(&pool[i]);
  return digits;
}

int main(void) {
  struct Store s = {1, {{'a', {{1, pool}, {1, pool + 1}}}, {'b', {{1, pool + 2}, {1, pool + 3}}}}, {1, pool + 4}};
  struct Store *p = &s;
  int k = 1;

#pragma omp target data map(to: s)
  CHECK_EQ(mapped_pointees(), 11111);
#pragma omp target data map(to: p->shelves[k])
  CHECK_EQ(mapped_pointees(), 110);
#pragma omp target data map(to: s.open, s.extra, s.shelves[0].lists[k:1])
  CHECK_EQ(mapped_pointees(), 1001);
  CHECK_EQ(mapped_pointees(), 0);

  unsigned long address = 0;
#pragma omp target map(from: address)
  {
    s.shelves[1].lists[1].items[0] = s.shelves[1].label + s.open++;
    address = (unsigned long)s.extra.items;
  }
  CHECK(pool[3] == 'c' && s.open == 2 && address != (unsigned long)(pool + 4));

#pragma omp target data map(tofrom: p[0:1])
  {
    pool[0] = pool[2] = 7;
#pragma omp target update to(s.shelves[1])
  }
  CHECK(pool[0] == 0 && pool[2] == 7 && s.extra.items == pool + 4 && !MAPPED(&s));
  return done();
}
