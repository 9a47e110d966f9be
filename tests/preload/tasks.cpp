// `nowait` regions are real tasks: they obey `depend`, and they overlap.
#include "check.h"

enum { CHAINS = 12, LEN = 64, STEPS = 20 };

static void chains() {
  static int values[CHAINS][LEN], step = 1;
  uintptr_t seen[CHAINS];
#pragma omp target data map(to : step)
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    for (int chain = 0; chain < CHAINS; chain++) {
      int *own = values[chain];
#pragma omp target enter data map(to : own[0:LEN]) depend(out : *own) nowait
      for (int i = 0; i < STEPS; i++) {
#pragma omp target map(own[0:LEN]) map(to : step) map(from : seen[chain]) depend(inout : *own) nowait
        own[1] += step, seen[chain] = ADDRESS(own);
      }
#pragma omp target update from(own[0:LEN]) depend(inout : *own) nowait
#pragma omp task depend(inout : *own)
      own[0] = own[1];
#pragma omp target exit data map(release : own[0:LEN]) depend(inout : *own) nowait
    }
#pragma omp taskwait
  }
  for (int chain = 0; chain < CHAINS; chain++) {
    CHECK_EQ(values[chain][0], STEPS);
    CHECK_MOVED(seen[chain], values[chain]);
  }
}

// Each region ends only once all have begun. Of libomp's eight helper threads, seven run tasks.
static void overlap() {
  const int regions = 7;
  int begun = 0;
#pragma omp target data map(begun)
  {
    for (int i = 0; i < regions; i++) {
#pragma omp target map(begun) nowait
      {
        __atomic_add_fetch(&begun, 1, __ATOMIC_SEQ_CST);
        while (__atomic_load_n(&begun, __ATOMIC_SEQ_CST) < regions) {}
      }
    }
#pragma omp taskwait
    CHECK_EQ(begun, 0);
  }
  CHECK_EQ(begun, regions);
}

int main() {
  chains();
  overlap();
  return done();
}
