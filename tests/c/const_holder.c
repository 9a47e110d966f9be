/* A const struct is never copied back, but what its mapper reaches through it is. */
#include "../cases/check.h"

typedef struct { int n; int *at; } View;
#pragma omp declare mapper(View v) map(v, v.at[:v.n])

int main(void) {
  int cells[2] = {0};
  const View view = {2, cells};
#pragma omp target
  view.at[1] = 2;
  CHECK_EQ(cells[1], 2);
  return done();
}
