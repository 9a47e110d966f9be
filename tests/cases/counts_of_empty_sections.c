/* Constructs that name present storage only through an empty section leave its count as it was. */
#include "check.h"

static void visit(int *p, int n) {
#pragma omp target data map(tofrom: p[0:n])
  {
#pragma omp target map(tofrom: p[0:0])
    p[0]++;
#pragma omp target
    p[1]++;
  }
#pragma omp target enter data map(to: p[0:n])
#pragma omp target exit data map(from: p[0:n])
}

int main(void) {
  int a[4] = {0};
#pragma omp target enter data map(to: a)
  visit(a, 0);
  visit(a + 2, 0);
  CHECK(MAPPED(a) && a[0] == 0);
#pragma omp target exit data map(from: a)
  CHECK(!MAPPED(a) && a[0] == 1 && a[1] == 1 && a[2] == 1 && a[3] == 1);
  return done();
}
