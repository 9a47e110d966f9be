/* Only a pointee is listed: its pointer lies beside 8 MB, or in a small struct. */
static long cells[4];
static struct { long *values; double log[1 << 20]; } large;
static struct { long *values; double log[1]; } small;

static void setup(void) { large.values = small.values = cells; }
static void suspect(void) {
#pragma omp target map(tofrom: large.values[0:4])
  large.values[0]++;
}
static void plain(void) {
#pragma omp target map(tofrom: small.values[0:4])
  small.values[0]++;
}
static long counter(void) { return cells[0]; }
#include "cliff.h"
