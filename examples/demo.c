/* Nine members from three levels of one struct, and an array behind a pointer. */
#include <stdio.h>

struct Axis { int cells; double lo, hi; };
struct Grid { struct Axis x, y; };
struct Clock { double now, dt; long tick; };
struct Simulation {
  char log[4096];
  struct Grid grid;
  struct Clock clock;
  double *heat;
};

int main(void) {
  double heat[4] = {100, 0, 0, 0};
  struct Simulation sim = {"", {{4, 0, 1}, {1, 0, 1}}, {0, 0.25, 0}, heat};

#pragma omp target map(to: sim.grid.x.cells, sim.grid.x.lo, sim.grid.x.hi) \
                   map(to: sim.grid.y.cells, sim.grid.y.lo, sim.grid.y.hi) \
                   map(tofrom: sim.clock.now, sim.clock.dt, sim.clock.tick) \
                   map(tofrom: sim.heat[0:sim.grid.x.cells])
  for (; sim.clock.now < 1; sim.clock.now += sim.clock.dt, sim.clock.tick++)
    for (int i = sim.grid.x.cells - 1; i > 0; i--) {
      double flow = sim.clock.dt * (sim.heat[i - 1] - sim.heat[i]);
      sim.heat[i - 1] -= flow;
      sim.heat[i] += flow;
    }

  printf("after %ld ticks: %.2f %.2f %.2f %.2f\n", sim.clock.tick, heat[0], heat[1], heat[2], heat[3]);
  return 0;
}
