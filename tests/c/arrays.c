/* Pointer arithmetic, and variable-length arrays, which must not pile up in a loop. */
#include <malloc.h>
#include <stdlib.h>
#include "../cases/check.h"

static double trace(int n, double m[n][n]);
static double trace(int n, double m[n][n]) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += m[i][i];
  return sum + sizeof *m;
}

static int depth(int n) {
  char line[n + 1];
  line[n] = 1;
  if (n == 0)
    return 0;
  return depth(n - 1) + line[n];
}

int main(void) {
  int grid[3][4], (*row)[4] = grid, *cell = &grid[2][1];
  *cell = 7;
  CHECK(row[2][1] == 7 && 1[2[grid]] == 7 && cell - *grid == 9 && *grid - cell == -9);
  CHECK(++row == &grid[1] && cell > *row && (void *)cell + 4 == cell + 1 && cell[-1u + 1] == 7);

  int n = 3;
  typedef double Row[n];
  double square[n][n];
  Row *rows = malloc(sizeof(Row[2]));
  n = 100;
  for (int i = 0; i < 3; i++)
    square[i][i] = rows[1][i] = i + 1;
  CHECK(sizeof square == 72 && sizeof(Row) == 24 && trace(3, square) == 30);
  CHECK(((double *)rows)[5] == 3 && &rows[1] - rows == 1 && sizeof(char[n]) == 100);
  free(rows);

  size_t before = mallinfo2().uordblks;
  for (int i = 0; i < 100000; i++) {
    int scratch[1000 + i % 3];
    scratch[999] = i;
    if (scratch[999] % 1000 == 0)
      CHECK_EQ(depth(5), 5);
  }
  CHECK(mallinfo2().uordblks - before < 100000);
  return done();
}
