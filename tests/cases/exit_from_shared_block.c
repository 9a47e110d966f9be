/* A directive that frees a block makes every copy back that it lists, and none if it does not. */
#include "check.h"

#define N 12

static int a[N], b[N];

static void fill_on_device(int *values, int value) {
#pragma omp target map(present, alloc: values[0:N])
  for (int i = 0; i < N; i++)
    values[i] = value;
}

static void sections_that_outlive_the_whole(int *p, int *q, int *r) {
#pragma omp target enter data map(to: a)
#pragma omp target enter data map(to: p[0:2], q[0:2], r[0:2])
#pragma omp target exit data map(release: a)
  fill_on_device(a, 1);
#pragma omp target exit data map(from: p[0:2], q[0:2], r[0:2])
  CHECK(p[1] == 1 && q[1] == 1 && r[1] == 1 && a[2] == 0 && !MAPPED(a));
}

static void region_that_outlives_the_whole(int n) {
#pragma omp target enter data map(to: a)
#pragma omp target data map(iterator(i = 0:n), from: a[3 * i:2])
  {
#pragma omp target exit data map(release: a)
    fill_on_device(a, 2);
  }
  CHECK(a[0] == 2 && a[4] == 2 && a[10] == 2 && a[2] == 0 && !MAPPED(a));
}

static void held_region_that_outlives_the_whole(void) {
#pragma omp target enter data map(to: a)
#pragma omp target data map(ompx_hold, from: a[0:2], a[8:2])
  {
#pragma omp target exit data map(delete: a)
    fill_on_device(a, 3);
  }
  CHECK(a[0] == 3 && a[8] == 3 && a[4] == 2 && !MAPPED(a));
}

static void block_that_stays(void) {
#pragma omp target data map(ompx_hold, to: a, b)
  {
    fill_on_device(a, 4);
    fill_on_device(b, 4);
#pragma omp target exit data map(from: a[0:2], a[8:2], b[0:2])
    CHECK(a[0] == 3 && a[8] == 3 && b[0] == 0 && MAPPED(a) && MAPPED(b));
  }
  CHECK(!MAPPED(a) && !MAPPED(b));
}

static void deleted_by_another_item(int *same) {
  for (int i = 0; i < 3; i++) {
#pragma omp target enter data map(to: a, b)
  }
  fill_on_device(a, 5);
  fill_on_device(b, 5);
#pragma omp target exit data map(delete: a[0:2]) map(from: a[8:2])
#pragma omp target exit data map(delete: b) map(from: same[0:N])
  CHECK(a[0] == 3 && a[8] == 5 && b[0] == 5 && !MAPPED(a) && !MAPPED(b));
}

int main(void) {
  sections_that_outlive_the_whole(a, a + 4, a + 8);
  region_that_outlives_the_whole(4);
  held_region_that_outlives_the_whole();
  block_that_stays();
  deleted_by_another_item(b);
  return done();
}
