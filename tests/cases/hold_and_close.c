/* `ompx_hold` keeps members, pointees and a mapper's items until its region ends.
   `close` is only a hint where memory is not shared. */
#include "check.h"

typedef struct { int n; int *items; int tag; } List;
#pragma omp declare mapper(deep: List l) map(l, l.items[0:l.n])

int main(void) {
  int items[2] = {1, 2};
  List l = {2, items, 0};

#pragma omp target data map(ompx_hold, tofrom: l.n, l.items, l.tag, l.items[0:2])
  {
#pragma omp target exit data map(delete: l.n, l.items, l.tag, l.items[0:2])
    CHECK(MAPPED(&l.tag) && MAPPED(items));
#pragma omp target map(ompx_hold, tofrom: l.n, l.items, l.tag)
    l.tag = ++l.items[1];
    CHECK(l.tag == 0 && items[1] == 2);
  }
  CHECK(l.tag == 3 && items[1] == 3 && !MAPPED(&l.tag) && !MAPPED(items));

#pragma omp target data map(ompx_hold, mapper(deep), tofrom: l)
  {
#pragma omp target exit data map(mapper(deep), delete: l)
    CHECK(MAPPED(&l) && MAPPED(items));
#pragma omp target enter data map(alloc: items)
  }
  CHECK(!MAPPED(&l) && MAPPED(items));
#pragma omp target exit data map(release: items)

#pragma omp target map(close, to: l.tag) map(always, close, tofrom: items)
  items[0] = l.tag++;
  CHECK(items[0] == 3 && l.tag == 3 && !MAPPED(items));

  /* Holding one section does not hold another of the same array. */
  int line[8] = {0};
#pragma omp target data map(ompx_hold, to: line[0:2]) map(to: line[6:2])
  {
#pragma omp target exit data map(delete: line[0:2], line[6:2])
    CHECK(MAPPED(line) && !MAPPED(&line[6]));
  }
  CHECK(!MAPPED(line));
  return done();
}
