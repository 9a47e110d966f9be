/* A negative length must not hide in the range that a struct's members share. */
#include "stop.h"

struct Log { int used; int lines[16]; int checksum; };

int main(void) {
  struct Log journal = {0};
  int n = at_run_time(-1);
  before();
#pragma omp target enter data map(to: journal.used, journal.lines[4:n], journal.checksum) /* stops: journal.lines[4:n] */
  return after();
}
