/* A section of length zero whose storage is absent attaches nothing, so the host
   stays free to change the pointer, and no copy back resets it. */
#include "check.h"

typedef struct { int n; int *items; } List;
#pragma omp declare mapper(deep: List l) map(l, l.items[0:l.n])

static void grows_later(int none) {
  int store[2] = {4, 5}, sum = 0;
  List l = {none, 0};
#pragma omp target enter data map(to: l, l.items[0:l.n])
  l.n = 2;
  l.items = store;
#pragma omp target update to(l.n)
#pragma omp target update from(l.n)
  CHECK(l.items == store);

#pragma omp target enter data map(to: l.items[0:l.n])
  store[1] = 0;
#pragma omp target map(from: sum)
  sum = l.items[0] + l.items[l.n - 1];
  CHECK_EQ(sum, 9);
#pragma omp target exit data map(from: l, l.items[0:l.n])
  CHECK(l.items == store && store[1] == 5 && !MAPPED(&l) && !MAPPED(store));
}

static void in_a_run_time_list(void) {
  int spare[1] = {0}, used[1] = {7};
  List lists[3] = {{0, spare}, {1, used}, {0, 0}};
#pragma omp target data map(mapper(deep), tofrom: lists)
  {
    CHECK(!MAPPED(spare) && MAPPED(used));
    lists[2].items = spare;
#pragma omp target update from(lists[1].n)
    CHECK(lists[2].items == spare);
    lists[2].items = 0;
#pragma omp target map(mapper(deep), alloc: lists)
    lists[1].items[0]++;
    CHECK_EQ(used[0], 7);
  }
  CHECK(lists[0].items == spare && lists[1].items == used && lists[2].items == 0 && used[0] == 8);
}

int main(void) {
  grows_later(0);
  in_a_run_time_list();
  return done();
}
