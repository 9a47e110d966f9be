/* Sparse matrices: three pointees in each element, of which only one comes back. */
#include <stdlib.h>
enum { N = 400 };
typedef struct { int rows, entries; int *starts, *columns; double *values; } Sparse;
#pragma omp declare mapper(Sparse s) map(s, s.values[0:s.entries]) \
                                     map(to : s.starts[0:s.rows + 1], s.columns[0:s.entries])
static Sparse *all;

static void setup(void) {
  all = calloc(N, sizeof *all);
  for (int i = 0; i < N; i++) {
    all[i].rows = 4, all[i].entries = 8 + i % 5;
    all[i].starts = calloc(all[i].rows + 1, sizeof(int));
    all[i].columns = calloc(all[i].entries, sizeof(int));
    all[i].values = calloc(all[i].entries, sizeof(double));
  }
  all[0].columns[7] = 3;
}
static void step(void) {
  Sparse *ms = all;
#pragma omp target map(tofrom : ms[0:N])
  ms[N - 1].values[0] += ms[0].columns[7]++;
}
static int check(long steps) { return all[N - 1].values[0] == 3.0 * steps; }
#include "workload.h"
