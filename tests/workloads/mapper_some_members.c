/* A deep copy through a mapper that lists some members beside a pointer. */
#include <stdlib.h>
enum { N = 1000 };
typedef struct { long owner; int len; double *values; char name[16]; double sum; } Task;
#pragma omp declare mapper(Task t) map(to : t.len, t.values, t.values[0:t.len]) map(tofrom : t.sum)
static Task *all;

static void setup(void) {
  all = calloc(N, sizeof *all);
  for (int i = 0; i < N; i++) all[i].len = 4, all[i].values = calloc(4, sizeof(double));
  all[0].values[3] = 2;
}
static void step(void) {
  Task *tasks = all;
#pragma omp target map(tofrom : tasks[0:N])
  tasks[N - 1].sum += tasks[0].values[3]++;
}
static int check(long steps) { return all[N - 1].sum == 2.0 * steps; }
#include "workload.h"
