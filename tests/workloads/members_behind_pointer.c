/* Members of two structs that are reached through the pointers of a third. */
#include <stdlib.h>
struct Material { char name[64]; double density, heat, conductivity, expansion, modulus, ratio; };
struct Totals { char log[256]; double mass, energy; long steps; };
struct Part { double volume; struct Material *material; struct Totals *totals; };
static struct Part *the_part;

static void setup(void) {
  the_part = calloc(1, sizeof *the_part);
  the_part->material = calloc(1, sizeof(struct Material));
  the_part->totals = calloc(1, sizeof(struct Totals));
  the_part->volume = 2, the_part->material->density = 3;
}
static void step(void) {
  struct Part *p = the_part;
#pragma omp target map(to : p->volume, p->material, p->totals) \
                   map(to : p->material->density, p->material->heat, p->material->conductivity, \
                            p->material->expansion, p->material->modulus, p->material->ratio) \
                   map(tofrom : p->totals->mass, p->totals->energy, p->totals->steps)
  {
    p->totals->mass += p->volume * p->material->density;
    p->material->density = 0;
    p->totals->steps++;
  }
}
static int check(long steps) {
  return the_part->totals->mass == 6.0 * steps && the_part->totals->steps == steps;
}
#include "workload.h"
