/* Of items that turn out to overlap, libomptarget copies only the first. These work in Clang's order. */
#include "../cases/check.h"

typedef struct { int n; int *v; } Row;
#pragma omp declare mapper(deep: Row r) map(r, r.v[0:r.n])

static void by_first_use(int *in, int *out, int n) {
#pragma omp target map(to: in[2:2]) map(tofrom: out[0:n])
  out[1] = in[2] * 5;
}

static void implicit_array_around_a_section(void) {
  int a[8] = {1, 2, 3, 4, 5, 6, 7, 8}, *p = a + 2;
#pragma omp target map(tofrom: p[0:2])
  {
    a[7] = 70;
    p[0] = a[0] + a[6];
  }
  CHECK(a[7] == 70 && a[2] == 8);
}

static void cursor_into_a_mapped_row(void) {
  int a[3] = {1, 2, 3}, b[3] = {4, 5, 6}, *cursor = b + 1;
  Row rows[2] = {{3, a}, {3, b}};
#pragma omp target map(mapper(deep), tofrom: rows) map(to: cursor[0:1])
  rows[0].v[0] = cursor[0];
  CHECK_EQ(a[0], 5);
}

static void unlisted_pointer_in_a_listed_struct(Row *p, Row *q) {
#pragma omp target map(tofrom: q->v[0:4]) map(tofrom: p[0:1])
  {
    q->v[1] = 50;
    p->n = 3;
  }
}

int main(void) {
  int a[4] = {1, 2, 3, 4};
  Row row = {4, a};
  by_first_use(a, a, 4);
  CHECK_EQ(a[1], 15);
  implicit_array_around_a_section();
  cursor_into_a_mapped_row();
  unlisted_pointer_in_a_listed_struct(&row, &row);
  CHECK(a[1] == 50 && row.n == 3 && !MAPPED(&row.v));
  return done();
}
