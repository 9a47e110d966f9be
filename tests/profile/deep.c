/* Mistakes that are spread over many small blocks, beside attached pointers and strided rows. */
#include <stdlib.h>

#define ROWS 500

struct Row { double *cells; int len; char label[500]; };
#pragma omp declare mapper(struct Row row) map(row, row.cells[0:row.len])

static double grid[ROWS][256];

int main(void) {
  struct Row *rows = calloc(ROWS, sizeof(struct Row));
  for (int i = 0; i < ROWS; i++) {
    rows[i].len = 32;
    rows[i].cells = calloc(32, sizeof(double));
  }
  for (int step = 0; step < 10; step++) {
    /* The rows stay the same, and only their cells change. */
#pragma omp target map(to: rows[0:ROWS]) /* finds: Copied in again | row | 9 of 10 times */
    rows[ROWS - 1].cells[31] += 1;
  }

  /* The rows come back as they went, but the mapper has no way to bring only their cells. */
  rows[0].label[0] = 1;
#pragma omp target map(tofrom: rows[0:ROWS])
  rows[0].cells[0] = 1;

#pragma omp target data map(to: grid)
  for (int step = 0; step < 10; step++) {
#pragma omp target update to(grid[0:ROWS][0:64]) /* finds: Copied in again | grid[0: | 9 of 10 times, 2.2 MiB */
#pragma omp target
    grid[7][100] += 1;
#pragma omp target update from(grid[0:ROWS][128:64]) /* finds: Copied back | grid[0: | 9 of 10 times, 2.2 MiB */
  }
  return 0;
}
