/* Exit data may name the same storage otherwise than enter data did. */
#include "check.h"

struct Grid { int nx, ny; double *cells; double scale; };
#pragma omp declare mapper(deep: struct Grid g) map(g, g.cells[0:g.nx * g.ny])

static void bump(struct Grid *g) {
#pragma omp target
  g->cells[g->nx * g->ny - 1] += g->scale++;
}

int main(void) {
  double cells[6] = {0}, *flat = cells;
  struct Grid grid = {2, 3, cells, 1}, *g = &grid;

#pragma omp target enter data map(mapper(deep), to: grid)
  bump(g);
#pragma omp target exit data map(from: flat[0:6])
  CHECK(cells[5] == 1 && MAPPED(g) && !MAPPED(cells));
#pragma omp target exit data map(from: g->scale, g->nx, g->ny, g->cells)
  CHECK(grid.scale == 2 && grid.cells == cells && !MAPPED(g));

#pragma omp target enter data map(to: g->nx, g->ny, g->cells, g->scale)
#pragma omp target enter data map(to: g->cells[0:6])
  bump(g);
#pragma omp target exit data map(mapper(deep), from: g[0:1])
  CHECK(cells[5] == 3 && grid.scale == 3 && !MAPPED(g) && !MAPPED(cells));

  /* A part of a block takes the block's last reference, and only that part is copied. */
#pragma omp target enter data map(to: cells)
#pragma omp target
  cells[1] = cells[4] = 8;
#pragma omp target exit data map(from: flat[3:2])
  CHECK(cells[1] == 0 && cells[4] == 8 && !MAPPED(cells));

  /* Exit data ignores what is absent. */
#pragma omp target exit data map(mapper(deep), from: grid) map(delete: flat)
  CHECK(cells[4] == 8 && grid.scale == 3);
  return done();
}
