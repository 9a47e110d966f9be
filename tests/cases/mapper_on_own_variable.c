/* A mapper can hand its variable to another mapper. Naming itself there maps the plain struct. */
#include "check.h"

typedef struct { int n; int *items; } List;
#pragma omp declare mapper(deep: List l) map(l, l.items[0:l.n])
#pragma omp declare mapper(input: List l) map(mapper(deep), to: l)
#pragma omp declare mapper(List l) map(mapper(default), tofrom: l)

int main(void) {
  int items[2] = {1, 2}, seen = 0;
  List list = {2, items};

#pragma omp target map(mapper(input), tofrom: list) map(from: seen)
  seen = ++list.items[--list.n];
  CHECK(seen == 3 && items[1] == 2 && list.n == 2);

#pragma omp target data map(tofrom: list)
  CHECK(MAPPED(&list.items) && !MAPPED(items));
  CHECK(!MAPPED(&list));
  return done();
}
