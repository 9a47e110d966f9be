/* An update of one member leaves alone a pointer beside it that has changed since it was attached. */
#include "check.h"

struct State { int steps; int *scratch; double error; };

int main(void) {
  int scratch[2] = {0}, none = 0;
  struct State state = {0, scratch, 0}, *all = &state;
#pragma omp target data map(to: state)
  {
#pragma omp target map(to: state.scratch[0:2])
    state.error = state.steps = 3;
    state.scratch = 0;
#pragma omp target update from(state.steps, state.error)
    CHECK(state.steps == 3 && state.error == 3 && state.scratch == 0);
#pragma omp target update from(all[0:none])
    CHECK(state.scratch == 0);
  }
  state.steps = 4;
#pragma omp target update from(state.steps)
  CHECK(state.steps == 4 && !MAPPED(&state));
  return done();
}
