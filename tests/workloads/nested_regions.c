/* A data region around calls that each open their own, as layers of a library do. */
enum { N = 64 };
static struct Solver {
  double tolerance, damping, shift;
  int size, limit;
  double residual, norm;
  long sweeps;
} solver;
static double xs[N], bs[N];

static void sweep(struct Solver *s, double *x, double *b) {
#pragma omp target data map(to : s->tolerance, s->damping, s->shift, s->size, s->limit, b[0:N]) \
                        map(tofrom : s->residual, s->norm, s->sweeps, x[0:N])
  {
#pragma omp target map(to : s->damping, s->shift, s->size, b[0:N]) map(tofrom : s->sweeps, x[0:N])
    x[0] += s->damping * b[0], s->sweeps++;
  }
}
static void setup(void) { solver.damping = 0.5, bs[0] = 2; }
static void step(void) {
#pragma omp target data map(tofrom : solver, xs) map(to : bs)
  for (int i = 0; i < 4; i++) sweep(&solver, xs, bs);
}
static int check(long steps) { return xs[0] == 4.0 * steps && solver.sweeps == 4 * steps; }
#include "workload.h"
