/* An array of row pointers, deep-copied by an iterator. */
#include <stdlib.h>
enum { N = 1000 };
static int **all;

static void setup(void) {
  all = calloc(N, sizeof *all);
  for (int i = 0; i < N; i++) all[i] = calloc(8, sizeof(int));
}
static void step(void) {
  int **rows = all;
#pragma omp target enter data map(to : rows[0:N])
#pragma omp target enter data map(iterator(int i = 0:N), to : rows[i][0:8])
  rows[N - 1][7] = -1;
#pragma omp target
  rows[N - 1][7]++;
#pragma omp target exit data map(iterator(int i = 0:N), from : rows[i][0:8])
#pragma omp target exit data map(release : rows[0:N])
}
static int check(long steps) { return all[N - 1][7] == steps; }
#include "workload.h"
