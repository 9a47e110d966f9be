/* Pointees that lie in one block are all copied back by the exit that frees it. */
#include "check.h"

typedef struct { int len; int *values; } Row;
#pragma omp declare mapper(Row r) map(r, r.values[0:r.len])

int main(void) {
  int pool[6] = {0};
  int *starts[3] = {pool, pool + 2, pool + 4};
  Row rows[3] = {{2, pool}, {2, pool + 2}, {2, pool + 4}};

  for (int round = 1; round <= 2; round++) {
#pragma omp target enter data map(to: pool)
#pragma omp target
    for (int i = 0; i < 6; i++)
      pool[i] = 10 * round + i;
    if (round == 1) {
#pragma omp target exit data map(iterator(i = 0:3), from: starts[i][0:2])
    } else {
#pragma omp target exit data map(from: rows)
    }
    for (int i = 0; i < 6; i++)
      CHECK_EQ(pool[i], 10 * round + i);
    CHECK(!MAPPED(pool));
  }
  return done();
}
