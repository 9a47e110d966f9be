/* Each thread maps only its own struct and its own buffer, so none may disturb another. */
#include "check.h"
#include "threads.h"

enum { N = 8, LAUNCHES = 2000 };
typedef struct { int len; double *values; } Row;
static Row *rows[THREADS];

static void *count_launches(void *number) {
  Row *row = rows[(long)number];
  for (int k = 0; k < LAUNCHES; k++) {
#pragma omp target map(to: row[0:1]) map(tofrom: row->values[0:N])
    row->values[1] += 1;
  }
  return (void *)(long)row->values[1];
}

int main(void) {
  for (int t = 0; t < THREADS; t++) {
    rows[t] = malloc(sizeof(Row));
    *rows[t] = (Row){N, calloc(N, sizeof(double))};
  }
  CHECK_EQ(sum_over_threads(count_launches), THREADS * LAUNCHES);
  return done();
}
