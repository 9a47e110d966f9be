/* A buffer is unmapped, freed and nulled. Copying its struct back does not revive the pointer. */
#include "check.h"
#include <stdlib.h>

typedef struct { double sum; double *scratch; } Work;

int main(void) {
  Work work = {0, calloc(8, sizeof(double))};
#pragma omp target enter data map(to: work, work.scratch[0:8])
#pragma omp target
  work.sum = work.scratch[0] + 1;
#pragma omp target exit data map(release: work.scratch[0:8])
  free(work.scratch);
  work.scratch = NULL;
#pragma omp target exit data map(from: work)
  CHECK_EQ(work.sum, 1);
  CHECK(work.scratch == NULL);
  return done();
}
