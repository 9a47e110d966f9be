/* A pointee that is unmapped and mapped again gets new storage, which its pointer follows. */
#include "check.h"

struct View { int *at; int n; };

int main(void) {
  int data[4] = {0}, others[4][4] = {{0}};
  struct View v = {data, 4};

#pragma omp target enter data map(to: v)
  for (int round = 0; round < 4; round++) {
#pragma omp target map(tofrom: v.at[0:4]) map(alloc: v)
    v.at[round] = round + v.n;
    /* This takes the storage that `data` had. */
#pragma omp target enter data map(to: others[round])
  }
  for (int i = 0; i < 4; i++) {
#pragma omp target exit data map(from: others[i])
    CHECK(data[i] == i + 4 && others[i][0] + others[i][1] + others[i][2] + others[i][3] == 0);
  }
#pragma omp target exit data map(from: v)
  CHECK(v.at == data);
  return done();
}
