/* A halo exchange: the outer columns of a resident grid go out and come back. */
enum { N = 128 };
static double grid[N][N];

static void setup(void) {
#pragma omp target enter data map(to : grid)
}
static void step(void) {
  grid[N - 1][0] = -1;
#pragma omp target update from(grid[0:N][0:1])
  grid[N - 1][0]++;
  grid[N - 1][1]++;
#pragma omp target update to(grid[0:N][0:1])
}
static int check(long steps) {
#pragma omp target exit data map(from : grid)
  return grid[N - 1][0] == steps && grid[N - 1][1] == 0;
}
#include "workload.h"
