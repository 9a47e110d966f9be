/* An unsigned `count - 1` with a count of zero is no length that memory could have. */
#include "stop.h"

int main(void) {
  char text[4] = "abc", *p = text;
  unsigned long last = at_run_time(0) - 1;
#pragma omp target enter data map(to: text)
  before();
#pragma omp target update from(p[0:last]) /* stops: p[0:last] */
  return after();
}
