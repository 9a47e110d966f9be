/* Omitted bounds, bounds of any integer type, and sections through a pointer to rows. */
#include "check.h"

static int mapped_count(int *a, int n) {
  int count = 0;
  for (int i = 0; i < n; i++)
    count += MAPPED(&a[i]);
  return count;
}

static void omitted(int k) {
  int a[8] = {0}, vla[k + 3], cube[3][2][4];
#pragma omp target data map(to: a[:]) map(alloc: vla[k:])
  CHECK(mapped_count(a, 8) == 8 && mapped_count(vla, k + 3) == 3 && MAPPED(&vla[k]));
#pragma omp target data map(to: a[:k]) map(alloc: cube[1:][:][:])
  CHECK(mapped_count(a, 8) == k && mapped_count(&cube[0][0][0], 24) == 16 && MAPPED(cube[2]));
#pragma omp target data map(to: a[k:]) map(alloc: cube[k][1:1][k:])
  CHECK(mapped_count(a, 8) == 8 - k && mapped_count(&cube[0][0][0], 24) == 4 - k);
#pragma omp target data map(to: a[k > 1 ? 1 : 2:k ? 3 : 4:1]) map(alloc: cube[k])
  CHECK(mapped_count(a, 8) == 3 && MAPPED(&a[1]) && mapped_count(&cube[0][0][0], 24) == 8);
}

static void narrow_bounds(unsigned char start, unsigned short length, signed char back) {
  static int big[40300];
  int *end = big + 100;
#pragma omp target data map(alloc: big[start:length])
  CHECK(!MAPPED(&big[199]) && MAPPED(&big[200]) && MAPPED(&big[40199]) && !MAPPED(&big[40200]));
#pragma omp target data map(alloc: end[back:sizeof(short)])
  CHECK(mapped_count(big, 200) == 2 && MAPPED(&big[90]));
}

static void rows(int n, int m, double grid[n][m], long (*fixed)[3]) {
#pragma omp target map(tofrom: grid[1:n - 1][0:m]) map(to: fixed[1:1][:])
  grid[n - 1][m - 1] += fixed[1][2]++ + sizeof grid[0];
}

int main(void) {
  double grid[3][5] = {{0}};
  long fixed[2][3] = {{0}, {1, 2, 3}};
  omitted(2);
  narrow_bounds(200, 40000, -10);
  rows(3, 5, grid, fixed);
  CHECK(grid[2][4] == 43 && fixed[1][2] == 3);
  return done();
}
