/* OpenMP leaves open what a device does at a device construct. Here it is the construct's own
   device: nothing is mapped, and the statement runs in place. */
#include "check.h"

static int stands_alone(int x) {
#pragma omp target enter data map(to: x)
  x++;
#pragma omp target update from(x)
#pragma omp target exit data map(from: x)
  return x;
}

static int translates(void) {
  int cells[2] = {1, 2}, *p = cells + 1, *own = cells, same = 0;
#pragma omp target data map(to: cells) use_device_ptr(p) use_device_addr(cells)
  same = cells == own && p == own + 1;
  return same;
}

static int launches(int scalar) {
  int mapped = 1, cells[3] = {1, 2, 3}, kept[2] = {4, 5}, *p = cells, sum = 0;
#pragma omp target map(to: mapped, p[0:3]) firstprivate(kept)
  {
    mapped = p[0] = scalar + kept[1];
    scalar = kept[1] = 0, p = 0;
  }
#pragma omp target teams distribute parallel for reduction(+: sum)
  for (int i = 0; i < 3; i++) sum += cells[i] * omp_get_num_threads() + omp_get_thread_num();
  return scalar == 10 && mapped == 15 && kept[1] == 5 && p == cells && sum == 20;
}

int main(void) {
  int right = 0;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(4) reduction(+: right)
  for (int i = 0; i < 8; i++) right += (stands_alone(i) == i + 1) + translates() + launches(10);
  CHECK_EQ(right, 24);
  return done();
}
