/* An absent array with a mapper, used implicitly, against naming it. */
#include <stdlib.h>
enum { N = 8000 };
typedef struct { int len; long *values; } Row;
#pragma omp declare mapper(Row r) map(r, r.values[0:r.len])
static Row rows[N];

static void setup(void) {
  for (int i = 0; i < N; i++) rows[i] = (Row){4, calloc(4, sizeof(long))};
}
static void suspect(void) {
#pragma omp target
  rows[1].values[0]++;
}
static void plain(void) {
#pragma omp target map(tofrom: rows)
  rows[1].values[0]++;
}
static long counter(void) { return rows[1].values[0]; }
#include "cliff.h"
