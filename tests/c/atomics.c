/* Every form of `atomic`, in a loop that a GPU would share among its threads. */
#include "../cases/check.h"

enum { N = 100 };
struct Totals { int up, down, product, bits, largest, slot, winners, calls; double sum; float half; long ticket; };

static int noted(int *calls) {
#pragma omp atomic
  ++*calls;
  return 2;
}

int main(void) {
  struct Totals t = {.product = 1, .slot = -1};
  char seen[N] = {0}, swapped[N + 1] = {0};
  int last = N;

#pragma omp target teams distribute parallel for map(t, seen, swapped, last)
  for (int i = 0; i < N; i++) {
    int old, won;
#pragma omp atomic update
    t.up++;
#pragma omp atomic
    t.down = t.down - noted(&t.calls);
#pragma omp atomic seq_cst
    t.product *= i % 25 == 0 ? 3 : 1;
#pragma omp atomic
    t.bits |= 1 << i % 8;
#pragma omp atomic
    t.sum -= 0.5;
#pragma omp atomic
    t.half += 0.5;
#pragma omp atomic capture
    old = t.ticket++;
    seen[old] = 1;
#pragma omp atomic capture
    { old = last; last = i; }
    swapped[old] = 1;
#pragma omp atomic compare
    if (t.largest < i) { t.largest = i; }
#pragma omp atomic compare capture
    { won = t.slot == -1; if (won) { t.slot = i; } }
#pragma omp atomic
    t.winners += won;
  }
  CHECK(t.up == N && t.down == -2 * N && t.calls == N && t.product == 81 && t.bits == 255);
  CHECK(t.sum == -50 && t.half == 50 && t.largest == N - 1 && t.winners == 1 && t.slot >= 0);
  swapped[last] = 1;
  for (int i = 0; i < N; i++)
    CHECK(seen[i] && swapped[i]);

  int x = 5, v = 0;
  unsigned char byte = 250;
#pragma omp atomic read
  v = x;
  CHECK_EQ(v, 5);
#pragma omp atomic write
  x = v + 2;
#pragma omp atomic capture
  { x = 10 - x; v = x; }
  CHECK(x == 3 && v == 3);
#pragma omp atomic capture
  v = byte += 10;
  CHECK_EQ(v, 4);
#pragma omp atomic compare capture
  if (x == 9) { x = 1; } else { v = x; }
  CHECK(x == 3 && v == 3);
#pragma omp atomic compare
  x = x > 2 ? 2 : x;
  CHECK_EQ(x, 2);
  return done();
}
