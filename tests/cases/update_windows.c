/* An update moves exactly the elements of a window or a strided section, of any rank. */
#include "check.h"

enum { Z = 4, Y = 6, X = 8 };
static int g[Z][Y][X];

static int chosen(int i, int first, int count, int step) {
  return i >= first && (i - first) % step == 0 && (i - first) / step < count;
}

/* Checks that just this section holds the device's values, and clears the host's array. */
static void expect(int line, int z0, int nz, int sz, int y0, int ny, int sy, int x0, int nx, int sx) {
  int wrong = 0;
  for (int z = 0; z < Z; z++)
    for (int y = 0; y < Y; y++)
      for (int x = 0; x < X; x++) {
        int moved = chosen(z, z0, nz, sz) && chosen(y, y0, ny, sy) && chosen(x, x0, nx, sx);
        wrong += g[z][y][x] != (moved ? 1 + 100 * z + 10 * y + x : 0);
        g[z][y][x] = 0;
      }
  check_eq(wrong, 0, "the number of wrong elements", line);
}

static void at_run_time(int z0, int nz, int sz, int y0, int ny, int sy, int x0, int nx, int sx) {
#pragma omp target update from(g[z0:nz:sz][y0:ny:sy][x0:nx:sx])
  expect(__LINE__, z0, nz, sz, y0, ny, sy, x0, nx, sx);
}

int main(void) {
#pragma omp target enter data map(alloc: g)
#pragma omp target
  for (int i = 0; i < Z * Y * X; i++)
    g[i / (Y * X)][i / X % Y][i % X] = 1 + 100 * (i / (Y * X)) + 10 * (i / X % Y) + i % X;

#pragma omp target update from(g[2][1:2][2:3])
  expect(__LINE__, 2, 1, 1, 1, 2, 1, 2, 3, 1);
#pragma omp target update from(g[1][0:2][0:4:2])
  expect(__LINE__, 1, 1, 1, 0, 2, 1, 0, 4, 2);
#pragma omp target update from(g[:][3][:])
  expect(__LINE__, 0, Z, 1, 3, 1, 1, 0, X, 1);
#pragma omp target update from(g[1:][:][7])
  expect(__LINE__, 1, 3, 1, 0, Y, 1, 7, 1, 1);
#pragma omp target update from(g[::2][1::2][2::4])
  expect(__LINE__, 0, 2, 2, 1, 3, 2, 2, 2, 4);

  /* Among these are sections that turn out contiguous, or empty, or to step over whole rows. */
  for (int sz = 1; sz <= 2; sz++)
    for (int sy = 1; sy <= 3; sy++)
      for (int sx = 1; sx <= 4; sx *= 2) {
        at_run_time(0, Z / sz, sz, 0, Y / sy, sy, 0, X / sx, sx);
        at_run_time(1, 2, sz, 1, 2, sy, 3, 2, sx);
        at_run_time(3, 1, sz, 0, Y / sy, sy, 7, 1, sx);
        at_run_time(0, 2, sz, 2, 0, sy, 0, 2, sx);
      }
#pragma omp target exit data map(delete: g)
  return done();
}
