/* Refreshing the neighbouring members of a resident struct, listed one by one. */
static struct {
  double field[256];
  double time, dt, cfl, gravity, viscosity, inflow, outflow, forcing;
} run;

static void setup(void) {
#pragma omp target enter data map(to : run)
}
static void step(void) {
  run.time += 1, run.forcing += 2, run.field[255] += 1;
#pragma omp target update to(run.time, run.dt, run.cfl, run.gravity, run.viscosity, run.inflow, \
                             run.outflow, run.forcing)
}
static int check(long steps) {
#pragma omp target exit data map(from : run)
  return run.time == steps && run.forcing == 2.0 * steps && run.field[255] == 0;
}
#include "workload.h"
