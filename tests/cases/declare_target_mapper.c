/* A mapper on a declare target variable attaches pointees to storage that is always present. */
#include "check.h"

typedef struct { int n; int *items; } List;
#pragma omp declare mapper(List l) map(l, l.items[0:l.n])

List resident, linked;
int *cursor;
#pragma omp declare target enter(resident, cursor)
#pragma omp declare target link(linked)

#pragma omp begin declare target
static int last(void) { return resident.items[resident.n - 1] + linked.items[linked.n - 1] + cursor[1]; }
#pragma omp end declare target

int main(void) {
  int a[2] = {1, 2}, b[3] = {10, 20, 30}, c[2] = {100, 200}, sum = 0;
  resident.n = 2, resident.items = a;
  linked.n = 3, linked.items = b;
  cursor = c;

  for (int round = 0; round < 2; round++) {
#pragma omp target data map(always, to: resident) map(to: linked, cursor[1:1])
    {
      a[1]++, b[2]++, c[1]++;
#pragma omp target map(from: sum)
      sum = last();
    }
    CHECK_EQ(sum, 232 + 3 * round);
  }
  CHECK(MAPPED(&resident) && !MAPPED(a) && !MAPPED(&linked) && !MAPPED(b) && !MAPPED(c));
  return done();
}
