/* A modifier inside a mapper applies to its own clause only. */
#include "check.h"

typedef struct { int time; int steps; int *state; int *probe; } Model;
#pragma omp declare mapper(Model m) map(always, to: m.time) map(m.steps, m.state, m.probe, m.state[0:1]) \
    map(always, from: m.probe[0:1])

int main(void) {
  int states[2] = {100, 200}, probes[2] = {0};
  Model models[2] = {{0, 0, &states[0], &probes[0]}, {0, 0, &states[1], &probes[1]}};

#pragma omp target data map(tofrom: models)
  for (int t = 1; t <= 3; t++) {
    models[0].time = models[1].time = t;
#pragma omp target map(tofrom: models)
    for (int i = 0; i < 2; i++) {
      *models[i].probe = *models[i].state += models[i].time;
      models[i].steps++;
    }
    CHECK(probes[1] == 200 + t * (t + 1) / 2 && states[1] == 200 && models[1].steps == 0);
  }
  CHECK(states[0] == 106 && models[0].steps == 3 && !MAPPED(models) && !MAPPED(probes));
  return done();
}
