/* Mapping a pointee leaves nothing behind for a base pointer that is not mapped,
   so the storage around that pointer can be mapped afterwards. */
#include "check.h"

struct View { long n; int *at; long stride; };
#pragma omp declare mapper(only_data: struct View v) map(v.at[0:v.n])

static int *global;

int main(void) {
  int a[2] = {1, 2}, b[2] = {3, 4}, *rows[2] = {a, b};
  struct View v = {2, a, 1}, views[2] = {{2, a, 1}, {2, b, 1}};
  global = b;

#pragma omp target data map(to: v.at[0:2], global[0:2])
  CHECK(MAPPED(a) && MAPPED(b) && !MAPPED(&v.at) && !MAPPED(&global));
#pragma omp target data map(iterator(int i = 0:2), to: rows[i][0:2])
  CHECK(MAPPED(a) && MAPPED(b) && !MAPPED(&rows[0]) && !MAPPED(&rows[1]));
#pragma omp target data map(mapper(only_data), to: views)
  CHECK(MAPPED(a) && MAPPED(b));
  CHECK(!MAPPED(a) && !MAPPED(b) && !MAPPED(&v.at) && !MAPPED(&views[1].at));

#pragma omp target map(tofrom: global[0:2])
  global[1] += 10;
  CHECK(b[1] == 14 && !MAPPED(&global));

#pragma omp target map(tofrom: v, views) map(to: rows)
  v.stride += views[1].n++;
  CHECK(v.stride == 3 && v.at == a && views[1].n == 3 && views[1].at == b);
  return done();
}
