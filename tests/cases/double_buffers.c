/* Pointers that are not attached may be swapped between launches, as time-stepping codes do. */
#include "check.h"

enum { N = 6 };
struct Heat { int n; double *now, *next; };

static void swap(double **a, double **b) {
  double *held = *a;
  *a = *b;
  *b = held;
}

static void resident_buffers(void) {
  double first[N] = {1}, second[N] = {0}, *now = first, *next = second;
#pragma omp target data map(tofrom: now[0:N], next[0:N])
  for (int t = 0; t < 3; t++) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++)
      next[i] = now[i] + (i ? now[i - 1] : 0);
    swap(&now, &next);
  }
  CHECK(now == second && second[1] == 3 && second[3] == 1 && first[1] == 2 && !MAPPED(first));
}

static void struct_mapped_for_each_launch(void) {
  double first[N] = {1}, second[N] = {0};
  struct Heat h = {N, first, second};
#pragma omp target enter data map(to: first, second)
  for (int t = 0; t < 3; t++) {
#pragma omp target map(tofrom: h, h.now[0:0], h.next[0:0])
    for (int i = 0; i < h.n; i++)
      h.next[i] = h.now[i] + (i ? h.now[i - 1] : 0);
    swap(&h.now, &h.next);
  }
  CHECK(h.now == second && second[1] == 0);
#pragma omp target exit data map(from: first, second)
  CHECK(second[1] == 3 && first[1] == 2);
}

int main(void) {
  resident_buffers();
  struct_mapped_for_each_launch();
  return done();
}
