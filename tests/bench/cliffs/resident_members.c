/* 40 MB are resident, and their mapper lists some members: `tofrom` against `to`. Neither copies. */
#include <stdlib.h>
enum { N = 10000 };
typedef struct { int in, out; double scratch[500]; } Job;
#pragma omp declare mapper(Job j) map(to: j.in) map(tofrom: j.out)
static Job *jobs;

static void setup(void) {
  jobs = calloc(N, sizeof *jobs);
#pragma omp target enter data map(to: jobs[0:N])
}
static void suspect(void) {
#pragma omp target map(tofrom: jobs[0:N])
  jobs[1].out++;
}
static void plain(void) {
#pragma omp target map(to: jobs[0:N])
  jobs[1].out++;
}
static long counter(void) {
#pragma omp target exit data map(from: jobs[0:N])
  return jobs[1].out;
}
#include "cliff.h"
