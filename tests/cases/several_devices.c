/* Each device has its own copies, counts and globals. Without a `device` clause
   a directive uses the default device of the moment when it starts. */
#include "check.h"

int launches = 100;
#pragma omp declare target enter(launches)

typedef struct { int n; int *items; } List;
#pragma omp declare mapper(List l) map(l, l.items[0:l.n])

int main(void) {
  int items[1] = {0};
  List l = {1, items};

  for (int d = 0; d < 2; d++) {
    items[0] = 10 * d;
#pragma omp target enter data map(to: l) device(d)
  }
  for (int i = 0; i < 3; i++) {
#pragma omp target device(device_num: i % 2)
    l.items[0] += ++launches;
  }
#pragma omp target exit data map(from: l) device(1)
  CHECK(items[0] == 111 && omp_target_is_present(items, 0) && !omp_target_is_present(items, 1));
#pragma omp target exit data map(from: l)
  CHECK(items[0] == 203 && launches == 100);

  omp_set_default_device(1);
#pragma omp target update from(launches)
  CHECK_EQ(launches, 101);
#pragma omp target data map(tofrom: items)
  {
#pragma omp target
    items[0] = 7;
    omp_set_default_device(0);
  }
  CHECK(items[0] == 7 && !omp_target_is_present(items, 1));
  return done();
}
