/* A mapper that lists `b.used` and `b.slot[0:4]` acts like those two items, and finds them present. */
#include "check.h"

typedef struct { int used; int *slot; } Bag;
#pragma omp declare mapper(Bag b) map(b.used, b.slot[0:4])

int main(void) {
  int slots[4] = {0};
  Bag bag = {4, slots};
#pragma omp target enter data map(to: bag.used, bag.slot[0:4])
#pragma omp target enter data map(to: bag)
#pragma omp target exit data map(release: bag)
  CHECK(MAPPED(&bag.used) && MAPPED(slots));
#pragma omp target exit data map(release: bag.used, bag.slot[0:4])
  CHECK(!MAPPED(&bag.used) && !MAPPED(slots));
  return done();
}
