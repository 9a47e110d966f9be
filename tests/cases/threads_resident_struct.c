/* Threads map the read-only pointee of a resident struct. Every kernel finds it attached. */
#include "check.h"
#include "threads.h"

enum { N = 512, LAUNCHES = 1000 };
struct { int len; double *values; } table;

static void *count_unattached(void *number) {
  unsigned seed = (long)number;
  long unattached = 0;
  for (int k = 0; k < LAUNCHES; k++) {
    unsigned long seen;
#pragma omp target map(to: table.values[0:N]) map(from: seen)
    seen = (unsigned long)table.values;
    unattached += seen == (unsigned long)table.values;
    dawdle(&seed);
  }
  return (void *)unattached;
}

int main(void) {
  table.values = calloc(N, sizeof(double));
#pragma omp target enter data map(to: table)
  CHECK_EQ(sum_over_threads(count_unattached), 0);
  return done();
}
