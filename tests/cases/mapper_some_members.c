/* A mapper that lists some members beside a pointer leaves the others alone, in every element. */
#include "check.h"

enum { N = 50 };
typedef struct { int host_only; int n; double *values; char note; double result; } Task;
#pragma omp declare mapper(Task t) map(to: t.n, t.values, t.values[0:t.n]) map(tofrom: t.result)

static double pool[N][2];
static Task tasks[N];

int main(void) {
  for (int i = 0; i < N; i++) {
    Task t = {0, 1 + i % 2, pool[i], 0, 0.5};
    tasks[i] = t;
    pool[i][t.n - 1] = i;
  }

#pragma omp target data map(tofrom: tasks[1:N - 2])
  {
    for (int i = 0; i < N; i++)
      tasks[i].host_only = tasks[i].note = 9, pool[i][i % 2] = -1;
#pragma omp target map(alloc: tasks[1:N - 2])
    for (int i = 1; i < N - 1; i++)
      tasks[i].result += tasks[i].values[tasks[i].n - 1];
#pragma omp target update from(tasks[10:5])
    CHECK(tasks[9].result == 0.5 && tasks[10].result == 10.5 && tasks[15].result == 0.5);
  }

  for (int i = 0; i < N; i++) {
    CHECK_EQ(tasks[i].result, i == 0 || i == N - 1 ? 0.5 : i + 0.5);
    CHECK(tasks[i].host_only == 9 && tasks[i].note == 9 && tasks[i].values == pool[i]);
    CHECK(pool[i][i % 2] == -1 && !MAPPED(pool[i]) && !MAPPED(&tasks[i].n));
  }
  return done();
}
