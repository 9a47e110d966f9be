/* An iterator inside a mapper follows an array of pointers, whose pointees have mappers in turn. */
#include "check.h"

typedef struct { int n; int *items; } List;
#pragma omp declare mapper(List l) map(l, l.items[0:l.n])

typedef struct { int count; List **lists; } Index;
#pragma omp declare mapper(Index x) map(x, x.lists[0:x.count]) \
    map(iterator(int i = 0:x.count), tofrom: x.lists[i][0:1])

int main(void) {
  int a[1] = {1}, b[2] = {2, 3}, c[1] = {4};
  List la = {1, a}, lb = {2, b}, lc = {1, c};
  List *first[2] = {&la, &lb}, *second[1] = {&lc};
  Index indexes[3] = {{2, first}, {0, 0}, {1, second}};

#pragma omp target data map(tofrom: indexes)
  {
    b[1] = c[0] = 0;
#pragma omp target
    for (int x = 0; x < 3; x++)
      for (int i = 0; i < indexes[x].count; i++)
        indexes[x].lists[i]->items[indexes[x].lists[i]->n - 1] *= 10;
#pragma omp target update from(indexes[2])
    CHECK(a[0] == 1 && b[1] == 0 && c[0] == 40);
  }
  CHECK(a[0] == 10 && b[1] == 30 && first[1] == &lb && lb.items == b);
  CHECK(!MAPPED(first) && !MAPPED(&lb) && !MAPPED(b) && !MAPPED(c));
  return done();
}
