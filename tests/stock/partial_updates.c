/* An update moves the members and elements that are present, though their neighbours are not. */
#include "../cases/check.h"

typedef struct { int n; int *v; } Row;
#pragma omp declare mapper(Row r) map(r, r.v[0:1])

int main(void) {
  struct { int a, b; } s = {1, 2};
  int cells[4] = {0}, seen = 0;
  Row all[4] = {{0, cells}, {0, cells + 1}, {0, cells + 2}, {0, cells + 3}}, *rows = all;
#pragma omp target enter data map(to: s.a, rows[0:2])
  s.a = 100, all[1].n = 20, cells[1] = 3;
#pragma omp target update to(s.a, s.b, rows[0:4])
#pragma omp target map(to: s.a, rows[0:2]) map(from: seen)
  seen = s.a + rows[1].n + rows[1].v[0];
  CHECK_EQ(seen, 123);
  return done();
}
