/* An array of pointers, followed by an iterator. */
#include <stdlib.h>
static long **rows;
static long count;

static void build(long n) {
  count = n;
  rows = calloc(n, sizeof *rows);
  for (long i = 0; i < n; i++) rows[i] = calloc(2, sizeof(long));
}
static void enter(void) {
#pragma omp target enter data map(to: rows[0:count]) map(iterator(long i = 0:count), to: rows[i][0:2])
}
static void update_to(void) {
#pragma omp target update to(iterator(long i = 0:count): rows[i][0:2])
}
static void update_from(void) {
#pragma omp target update from(iterator(long i = 0:count): rows[i][0:2])
}
static void leave(void) {
#pragma omp target exit data map(release: rows[0:count]) map(iterator(long i = 0:count), from: rows[i][0:2])
}
static void launch(void) {
#pragma omp target map(to: rows[0:count]) map(iterator(long i = 0:count), tofrom: rows[i][0:2])
  rows[count - 1][1]++;
}
static long counter(void) { return rows[count - 1][1]; }
#define DEVICE_BYTES (sizeof *rows + 2 * sizeof(long))
#include "growth.h"
