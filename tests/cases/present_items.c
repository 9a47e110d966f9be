/* `present` changes nothing when the items are there, and does not object to a
   mapper's empty pointee or to storage that goes away inside a data region. */
#include "check.h"

typedef struct { int n; int *items; } List;
#pragma omp declare mapper(List l) map(l, l.items[0:l.n])
struct Box { int width, height, depth; };

static void empty_pointees(void) {
  int items[1] = {5};
  List lists[3] = {{0, 0}, {1, items}, {0, 0}}, empty = {0, 0};
#pragma omp target enter data map(to: lists, empty)
#pragma omp target map(present, tofrom: lists, empty)
  lists[1].items[0] += empty.n + 1;
  CHECK_EQ(items[0], 5);
#pragma omp target update from(present: lists, empty)
  CHECK_EQ(items[0], 6);
#pragma omp target exit data map(present, release: lists, empty)
  CHECK(!MAPPED(lists) && !MAPPED(items) && !MAPPED(&empty));
}

static void deleted_inside_the_region(void) {
  int a[2] = {0};
#pragma omp target enter data map(to: a)
#pragma omp target data map(present, tofrom: a)
  {
#pragma omp target exit data map(delete: a)
  }
  CHECK(!MAPPED(a));
}

static void beside_fresh_items(void) {
  struct Box box = {2, 3, 4};
  int volume = 0;
#pragma omp target data map(to: box)
  {
    box.width = 20;
#pragma omp target map(present, to: box.width) map(always, present, to: box.height) \
    map(to: box.depth) map(from: volume)
    volume = box.width * box.height * box.depth;
    CHECK_EQ(volume, 24);
#pragma omp target defaultmap(present: aggregate) map(from: volume)
    volume = box.width;
    CHECK_EQ(volume, 2);
  }
}

int main(void) {
  empty_pointees();
  deleted_inside_the_region();
  beside_fresh_items();
  return done();
}
