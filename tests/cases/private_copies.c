/* Private copies are separate from the original and from its mapped copy, at any size. */
#include "check.h"

struct Odd { char bytes[3]; };
struct Wide { _Alignas(16) double lanes[2]; };
typedef struct { int n; int *items; } List;
#pragma omp declare mapper(List l) map(l, l.items[0:l.n])

static void run(int n) {
  int large[1000] = {0}, scratch[4] = {1, 1, 1, 1}, vla[n], item = 0, sum = 0;
  struct Odd odd = {{1, 2, 3}};
  struct Wide wide = {{4, 5}};
  List list = {1, &item};
  unsigned long misaligned = 1, bits = 0;
  vla[n - 1] = 6;

#pragma omp target data map(to: large, scratch)
  {
    large[999] = 7;
#pragma omp target firstprivate(odd, wide, large, vla, list) private(scratch) \
    map(from: sum, misaligned, bits)
    {
      scratch[3] = odd.bytes[2]++ + wide.lanes[1]++ + vla[n - 1]++ + large[999]++;
      sum = scratch[3] + sizeof vla;
      misaligned = (unsigned long)&wide % 16 + (unsigned long)vla % 4;
      bits = (unsigned long)list.items;
    }
    CHECK(odd.bytes[2] == 3 && wide.lanes[1] == 5 && vla[n - 1] == 6 && large[999] == 7);
#pragma omp target update from(large, scratch)
    CHECK(large[999] == 0 && scratch[3] == 1);
  }
  CHECK_EQ(sum, 21 + 4 * n);
  CHECK_EQ(misaligned, 0);
  CHECK(bits == (unsigned long)&item);
}

int main(void) {
  run(1);
  run(500);
  return done();
}
