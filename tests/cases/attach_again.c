/* Once its pointee is unmapped, a mapped pointer may be given a new one. */
#include "check.h"

struct Stream { int *chunk; int total; };

int main(void) {
  int chunks[3][2] = {{1, 2}, {10, 20}, {100, 200}};
  struct Stream s = {0, 0};

#pragma omp target enter data map(to: s)
  for (int round = 0; round < 3; round++) {
    s.chunk = chunks[round];
#pragma omp target data map(to: s.chunk[0:2])
    {
      chunks[round][1] = 0;
#pragma omp target
      s.total += s.chunk[0] + s.chunk[1];
#pragma omp target update from(s)
      CHECK(s.chunk == chunks[round]);
    }
  }
  CHECK_EQ(s.total, 333);
#pragma omp target exit data map(delete: s)
  return done();
}
