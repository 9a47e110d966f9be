/* A deep copy written out by hand: one directive for the table, then one for each row. */
#include <stdlib.h>
enum { ROWS = 200 };
static struct { int len; double *values; } rows[ROWS];

static void setup(void) {
  for (int i = 0; i < ROWS; i++) rows[i].len = 4, rows[i].values = calloc(4, sizeof(double));
}
static void step(void) {
#pragma omp target enter data map(to : rows)
  for (int i = 0; i < ROWS; i++) {
#pragma omp target enter data map(to : rows[i].values[0:rows[i].len])
  }
#pragma omp target
  rows[3].values[0] += 1;
  for (int i = 0; i < ROWS; i++) {
#pragma omp target exit data map(from : rows[i].values[0:rows[i].len])
  }
#pragma omp target exit data map(release : rows)
}
static int check(long steps) { return rows[3].values[0] == steps; }
#include "workload.h"
