/* The end of a data region undoes its start even if lengths in the mapped data
   have changed since, on the host or on the device. */
#include "check.h"

typedef struct { int n; int *items; } List;
#pragma omp declare mapper(deep: List l) map(l, l.items[0:l.n])

static void kernel_shrinks_a_list(void) {
  int a[4] = {1, 2, 3, 4};
  List l = {4, a};
#pragma omp target map(tofrom: l, l.items[0:l.n])
  l.items[--l.n] = 40;
  CHECK(l.n == 3 && a[3] == 40 && !MAPPED(a));

#pragma omp target map(mapper(deep), tofrom: l)
  {
    l.items[2] = 30;
    l.n = 0;
  }
  CHECK(l.n == 0 && a[2] == 30 && !MAPPED(a));
}

static void kernel_grows_lists(void) {
  int a[4] = {0}, b[4] = {0};
  List lists[2] = {{1, a}, {2, b}};
#pragma omp target data map(mapper(deep), tofrom: lists)
  {
#pragma omp target map(mapper(deep), alloc: lists)
    for (int i = 0; i < 2; i++) {
      lists[i].items[0] = 7;
      lists[i].n = 4;
    }
#pragma omp target update from(lists[0].n, lists[1].n)
    b[3] = 9;
  }
  CHECK(lists[1].n == 4 && a[0] == 7 && b[0] == 7 && b[3] == 9 && !MAPPED(a) && !MAPPED(b));
}

int main(void) {
  kernel_shrinks_a_list();
  kernel_grows_lists();
  return done();
}
