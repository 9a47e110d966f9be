/* Pointers are attached wherever Clang's program has them attached. */
#include "../cases/check.h"

typedef struct { long sum; int *v; } Row;
#pragma omp declare mapper(deep: Row r) map(r, r.v[0:2])

static void after_a_member_that_is_copied_back(void) {
  int a[2] = {1, 2};
  Row row = {1, a};
#pragma omp target data map(to: a)
  {
    a[1] = -1;
#pragma omp target map(tofrom: row.sum) map(to: row.v, row.v[0:2])
    row.sum += row.v[1];
  }
  CHECK_EQ(row.sum, 3);
}

static void beside_a_pointer_to_the_same_pointee(void) {
  int a[2] = {1, 2}, *same = a;
  Row row = {0, a};
#pragma omp target data map(to: row)
#pragma omp target map(tofrom: row.v[0:2])
  {
    same[0] = 5;
    row.v[1] = row.v[0] + 1;
  }
  CHECK(a[0] == 5 && a[1] == 6);
}

static void after_always_to(void) {
  int a[2] = {1, 2};
  Row row = {0, a};
#pragma omp target data map(to: row, row.v[0:2])
#pragma omp target map(always, to: row, row.v[0:2])
  row.v[1] = 99;
  CHECK_EQ(a[1], 2);
}

static void by_a_mapper_to_what_was_present(void) {
  static int a[2] = {1, 2}, b[2] = {3, 4}, seen;
  static Row row = {0, a};
#pragma omp target enter data map(mapper(deep), to: row) map(to: b)
  row.v = b;
#pragma omp target map(mapper(deep), to: row) map(from: seen)
  seen = row.v[0];
  CHECK_EQ(seen, 3);
}

int main(void) {
  after_a_member_that_is_copied_back();
  beside_a_pointer_to_the_same_pointee();
  after_always_to();
  by_a_mapper_to_what_was_present();
  return done();
}
