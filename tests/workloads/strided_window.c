/* A window of a resident grid, whose rows are contiguous runs. */
enum { N = 128 };
static double grid[N][N];

static void setup(void) {
#pragma omp target enter data map(to : grid)
}
static void step(void) {
  grid[47][63]++;
  grid[47][64]++;
#pragma omp target update to(grid[16:32][32:32])
}
static int check(long steps) {
#pragma omp target exit data map(from : grid)
  return grid[47][63] == steps && grid[47][64] == 0;
}
#include "workload.h"
