/* Strided updates through pointers, members, variable-length rows and mappers. */
#include "check.h"

typedef struct { int id; int *cell; } Probe;
#pragma omp declare mapper(Probe p) map(p, p.cell[0:1])
struct Signal { int rate; short samples[9]; float *bins; };

static void members(int step) {
  float bins[7] = {0};
  struct Signal s = {1, {0}, bins};
#pragma omp target data map(tofrom: s, s.bins[0:7])
  {
    for (int i = 0; i < 9; i++)
      s.samples[i] = bins[i % 7] = 5;
    s.rate = 2;
#pragma omp target update to(s.samples[2:3:step], s.rate, s.bins[1:2:step + 1])
  }
  CHECK_EQ(s.rate, 2);
  for (int i = 0; i < 9; i++)
    CHECK_EQ(s.samples[i], i == 2 || i == 5 || i == 8 ? 5 : 0);
  for (int i = 0; i < 7; i++)
    CHECK_EQ(bins[i], i == 1 || i == 5 ? 5 : 0);
}

static void halo(int n, int m) {
  double grid[n][m], (*rows)[m] = grid;
  for (int i = 0; i < n * m; i++)
    grid[i / m][i % m] = 1;
#pragma omp target data map(tofrom: grid)
  {
    for (int i = 0; i < n * m; i++)
      grid[i / m][i % m] = 2;
#pragma omp target update to(grid[1:n - 2][0:1], rows[1:n - 2][m - 1])
  }
  for (int y = 0; y < n; y++)
    for (int x = 0; x < m; x++)
      CHECK_EQ(grid[y][x], y > 0 && y < n - 1 && (x == 0 || x == m - 1) ? 2 : 1);
}

static void with_a_mapper(void) {
  int cells[5] = {0};
  Probe probes[5];
  for (int i = 0; i < 5; i++)
    probes[i].id = 0, probes[i].cell = &cells[i];
#pragma omp target data map(to: probes)
  {
#pragma omp target
    for (int i = 0; i < 5; i++)
      *probes[i].cell = probes[i].id = i + 1;
#pragma omp target update from(probes[1:2:2])
  }
  for (int i = 0; i < 5; i++)
    CHECK(cells[i] == (i % 2 ? i + 1 : 0) && probes[i].id == cells[i] && probes[i].cell == &cells[i]);
}

int main(void) {
  members(3);
  halo(5, 3);
  with_a_mapper();
  return done();
}
