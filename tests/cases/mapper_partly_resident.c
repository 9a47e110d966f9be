/* A deep copy moves what is new and leaves what is already present, piece by piece. */
#include "check.h"

typedef struct { int n; int *items; } List;
#pragma omp declare mapper(deep: List l) map(l, l.items[0:l.n])

static void some_pointees_present(void) {
  int a[2] = {1, 2}, b[6] = {3, 4, 5, 6, 7, 8};
  List lists[3] = {{2, a}, {2, b}, {3, b + 3}};
#pragma omp target enter data map(to: b)
  b[1] = b[4] = -1;
#pragma omp target map(mapper(deep), tofrom: lists)
  for (int i = 0; i < 3; i++)
    lists[i].items[1] *= 10;
  CHECK(a[1] == 20 && b[1] == -1 && !MAPPED(a) && !MAPPED(lists));
#pragma omp target exit data map(from: b)
  CHECK(b[1] == 40 && b[4] == 70 && !MAPPED(b));
}

static void only_the_holders_present(void) {
  int a[2] = {1, 2}, b[2] = {3, 4};
  List lists[2] = {{2, a}, {2, b}};
#pragma omp target enter data map(to: lists)
  for (int round = 0; round < 2; round++) {
#pragma omp target map(mapper(deep), tofrom: lists)
    lists[1].items[1] += lists[0].items[0] + lists[0].n++;
    CHECK(lists[0].n == 2 && !MAPPED(b));
  }
#pragma omp target exit data map(from: lists)
  CHECK(b[1] == 11 && lists[0].n == 4 && lists[1].items == b);
}

static void some_elements_of_a_present_array(void) {
  int cells[4] = {1, 2, 3, 4};
  List lists[4] = {{1, cells}, {1, cells + 1}, {1, cells + 2}, {1, cells + 3}};
#pragma omp target data map(mapper(deep), tofrom: lists)
  {
    cells[1] = cells[2] = cells[3] = 0;
#pragma omp target map(mapper(deep), always, tofrom: lists[1:2])
    lists[2].items[0] += 5;
    CHECK(cells[2] == 5 && cells[3] == 0);
  }
  CHECK(cells[1] == 0 && cells[2] == 5 && cells[3] == 4 && !MAPPED(lists));
}

int main(void) {
  some_pointees_present();
  only_the_holders_present();
  some_elements_of_a_present_array();
  return done();
}
