/* Whatever the order of the clauses, pointers that turn out to be equal lose no copy. */
#include "check.h"

struct Job { int *in, *out; };

static void output_first(int *out, int *in, int n) {
#pragma omp target map(from: out[0:n]) map(to: in[0:n])
  for (int i = 0; i < n; i++)
    out[i] = in[i] + 1;
}

static void scratch_first(int *scratch, int *both, int n) {
#pragma omp target map(alloc: scratch[0:n]) map(tofrom: both[0:n])
  for (int i = 0; i < n; i++) {
    scratch[i] = both[i] + 1;
    both[i] = scratch[i];
  }
}

static void add(int *x, int *y, int *sum, int *copy, int n) {
#pragma omp target map(to: x[0:n], y[0:n]) map(from: sum[0:n], copy[0:n])
  for (int i = 0; i < n; i++)
    copy[i] = sum[i] = x[i] + y[i];
}

static void members(struct Job job) {
#pragma omp target map(to: job, job.in[0:2]) map(from: job.out[0:2])
  for (int i = 0; i < 2; i++)
    job.out[i] = -job.in[i];
}

int main(void) {
  int a[2] = {1, 2}, b[2] = {10, 20}, c[2] = {0}, *p = a;

  output_first(a, a, 2);
  CHECK_EQ(a[1], 3);
  scratch_first(a, a, 2);
  CHECK_EQ(a[1], 4);
  add(a, b, c, b, 2);
  CHECK(a[1] == 4 && b[1] == 24 && c[1] == 24);
  add(a, b, b, a, 2);
  CHECK(a[1] == 28 && b[1] == 28);
  add(a, a, a, a, 2);
  CHECK_EQ(a[1], 56);
  members((struct Job){a, a});
  CHECK_EQ(a[1], -56);

#pragma omp target map(to: a) map(from: p[0:2])
  for (int i = 0; i < 2; i++)
    p[i] = a[i] + 6;
  CHECK(a[1] == -50 && !MAPPED(a) && !MAPPED(b) && !MAPPED(c));
  return done();
}
