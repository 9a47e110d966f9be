/* A `nowait` construct is complete after a taskwait, and `depend` orders such constructs. */
#include "check.h"

typedef struct { int n; int *items; } List;
#pragma omp declare mapper(List l) map(l, l.items[0:l.n])

int main(void) {
  int a[2] = {1, 2}, items[2] = {3, 4}, step = 10;
  List lists[1] = {{2, items}};

#pragma omp target enter data map(to: a, lists) nowait depend(out: a)
#pragma omp target nowait depend(inout: a)
  a[1] += step + lists[0].items[1]++;
  step = 100;
#pragma omp target update from(a) nowait depend(inout: a)
#pragma omp taskwait
  CHECK(a[1] == 16 && items[1] == 4);

#pragma omp target exit data map(from: lists) map(release: a) nowait
#pragma omp taskwait
  CHECK(items[1] == 5 && !MAPPED(a) && !MAPPED(items));
  return done();
}
