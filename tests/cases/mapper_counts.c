/* Data mapped through a mapper is counted like any other: it is fresh in each
   region, copied back by the last exit only, and gone after `delete`. */
#include "check.h"

typedef struct { int n; int version; int *items; } List;
#pragma omp declare mapper(List l) map(l, l.items[0:l.n])

static void bump(List *lists, int n) {
#pragma omp target map(tofrom: lists[0:n])
  for (int i = 0; i < n; i++)
    lists[i].items[0] += lists[i].version++;
}

static void run(int n) {
  int items[3] = {0};
  List lists[3] = {{1, 1, &items[0]}, {1, 1, &items[1]}, {1, 1, &items[2]}};
  List *last = &lists[n - 1];

  bump(lists, n);
  last->version = 10;
  bump(lists, n);
  CHECK(*last->items == 11 && last->version == 11 && !MAPPED(lists) && !MAPPED(items));

#pragma omp target enter data map(to: lists[0:n])
#pragma omp target enter data map(to: lists[0:n])
  bump(lists, n);
  bump(last, 1);
#pragma omp target exit data map(from: lists[0:n])
  CHECK(*last->items == 11 && last->version == 11 && MAPPED(last) && MAPPED(last->items));
#pragma omp target exit data map(from: lists[0:n])
  CHECK(*last->items == 34 && last->version == 13 && !MAPPED(last) && !MAPPED(last->items));

  for (int i = 0; i < 3; i++) {
#pragma omp target enter data map(to: lists[0:n])
  }
  bump(lists, n);
#pragma omp target exit data map(delete: lists[0:n])
  CHECK(*last->items == 34 && !MAPPED(lists) && !MAPPED(items) && !MAPPED(last->items));
}

int main(void) {
  run(1);
  run(3);
  bump(0, 0);
  return done();
}
