/* The combined loop constructs map like `target`; a reduction variable is mapped `tofrom`. */
#include "check.h"

enum { N = 1000 };
struct Field { int n; double *values; };

int main(void) {
  double values[N], sum = 0.5;
  int grid[7][9], largest = -1, hits = 0, scratch = -1;
  struct Field f = {N, values};

#pragma omp target teams distribute parallel for map(to: f) map(from: f.values[0:f.n])
  for (int i = 0; i < N; i++)
    f.values[i] = i % f.n;
#pragma omp target teams distribute reduction(+: sum) map(to: values)
  for (int i = N - 1; i >= 0; i -= 3)
    sum += values[i];
  CHECK_EQ(sum, 166833.5);

#pragma omp target teams distribute parallel for collapse(2) map(from: grid) private(scratch) \
    reduction(max: largest) num_teams(3) thread_limit(32)
  for (int y = 0; y < 7; y++)
    for (int x = 1; x <= 9; x++) {
      scratch = 10 * y + x;
      grid[y][x - 1] = scratch;
      largest = scratch > largest ? scratch : largest;
    }
  CHECK(grid[0][0] == 1 && grid[6][8] == 69 && largest == 69 && scratch == -1);

  for (int n = 0; n < 200; n += 199) {
#pragma omp target parallel for map(tofrom: hits)
    for (long i = 0; i < n; i++) {
#pragma omp atomic
      hits += 2;
    }
  }
  CHECK_EQ(hits, 398);
  return done();
}
