/* The host swaps two attached buffers at each time step. Copying the struct back keeps the swap. */
#include "check.h"
#include <stdlib.h>

typedef struct { int n, steps; double *now, *next; } Field;

int main(void) {
  Field f = {4, 0, calloc(4, sizeof(double)), calloc(4, sizeof(double))};
#pragma omp target data map(tofrom: f, f.now[0:4], f.next[0:4])
  for (int t = 0; t < 3; t++) {
    double *now = f.now, *next = f.next;
#pragma omp target
    {
      for (int i = 0; i < 4; i++) next[i] = now[i] + 1;
      f.steps++;
    }
    f.now = next, f.next = now;
  }
  CHECK_EQ(f.steps, 3);
  CHECK_EQ(f.now[0], 3);
  return done();
}
