/* An array of structs whose mapper lists only some members beside the pointer. */
#include <stdlib.h>
typedef struct { long owner; int len; long *values; long note, sum; } Row;
#pragma omp declare mapper(Row r) map(r.len, r.values, r.values[0:r.len], r.sum)
static Row *rows;
static long count;

static void build(long n) {
  count = n;
  rows = calloc(n, sizeof *rows);
  for (long i = 0; i < n; i++) rows[i].len = 2, rows[i].values = calloc(2, sizeof(long));
}
static void enter(void) {
#pragma omp target enter data map(to: rows[0:count])
}
static void update_to(void) {
#pragma omp target update to(rows[0:count])
}
static void update_from(void) {
#pragma omp target update from(rows[0:count])
}
static void leave(void) {
#pragma omp target exit data map(from: rows[0:count])
}
static void launch(void) {
#pragma omp target map(tofrom: rows[0:count])
  rows[count - 1].sum += rows[0].values[1] + 1;
}
static long counter(void) { return rows[count - 1].sum; }
#define DEVICE_BYTES (sizeof(Row) + 2 * sizeof(long))
#include "growth.h"
