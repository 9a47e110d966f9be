/* `always` copies a struct around its attached pointers, in both directions. */
#include "check.h"

struct Filter { int before; int *taps; int between; int *state; int after; };
typedef struct { int gain; int *cell; } Stage;
#pragma omp declare mapper(Stage s) map(s, s.cell[0:1])

static void pointers_named_earlier(void) {
  int taps[2] = {1, 2}, state[1] = {3}, sum = 0;
  struct Filter f = {0, taps, 0, state, 0};
#pragma omp target data map(to: f, f.taps[0:2], f.state[0:1])
  {
    f.before = 100, f.between = 200, f.after = 400;
    taps[1] = state[0] = -1000;
#pragma omp target map(always, to: f) map(from: sum)
    sum = f.before + f.between + f.after + f.taps[1] + f.state[0];
    CHECK_EQ(sum, 705);

    f.after = 800;
#pragma omp target map(always, tofrom: f) map(always, to: f.taps[0:2])
    f.between = f.after + f.taps[1] + f.state[0];
    CHECK(f.between == -197 && f.taps == taps && f.state == state);
  }
  CHECK(!MAPPED(&f) && !MAPPED(taps) && !MAPPED(state));
}

static void through_a_mapper(void) {
  int cells[3] = {1, 2, 3};
  Stage stages[3] = {{1, &cells[0]}, {1, &cells[1]}, {1, &cells[2]}};
#pragma omp target enter data map(to: stages)
  for (int i = 0; i < 3; i++)
    stages[i].gain = 10, cells[i] += 10;
#pragma omp target enter data map(always, to: stages)
  cells[2] = 0;
#pragma omp target map(always, from: stages)
  for (int i = 0; i < 3; i++)
    *stages[i].cell *= stages[i].gain++;
  for (int i = 0; i < 3; i++)
    CHECK(cells[i] == 110 + 10 * i && stages[i].gain == 11 && stages[i].cell == &cells[i]);
#pragma omp target exit data map(delete: stages)
  CHECK(!MAPPED(stages) && !MAPPED(&cells[0]) && !MAPPED(&cells[2]));
}

int main(void) {
  pointers_named_earlier();
  through_a_mapper();
  return done();
}
