/* A struct inside an array, at a subscript known only at run time, maps like any other. */
#include "check.h"

struct Cell { int id; double load; int *links; int spare; };
struct Mesh { int count; struct Cell cells[4]; };

static void in_an_array(int k) {
  int links[2] = {5, 6};
  struct Cell cells[4] = {{0}};
  cells[k].id = 3, cells[k].links = links;
#pragma omp target data map(to: cells[k].id, cells[k].links, cells[k].links[0:2]) map(from: cells[k].load)
  {
    CHECK(!MAPPED(&cells[k - 1].spare) && !MAPPED(&cells[k + 1].id));
    links[1] = 0;
#pragma omp target map(alloc: cells[k].id, cells[k].load, cells[k].links)
    cells[k].load = cells[k].id++ * cells[k].links[1];
  }
  CHECK(cells[k].load == 18 && cells[k].id == 3);
}

static void in_a_member(struct Mesh *m, int k) {
#pragma omp target map(to: m->count, m->cells[k].id) map(tofrom: m->cells[k].spare)
  m->cells[k].spare += m->count++ * m->cells[k].id++;
}

static void pointees_of_two_elements(int j, int k) {
  int first[1] = {1}, second[1] = {2};
  struct Mesh m = {0};
  m.cells[j].links = first, m.cells[k].links = second;
#pragma omp target map(to: m, m.cells[j].links[0:1]) map(tofrom: m.cells[k].links[0:1])
  m.cells[k].links[0] += m.cells[j].links[0]++;
  CHECK(first[0] == 1 && second[0] == 3 && !MAPPED(&m));
}

int main(void) {
  struct Mesh m = {4, {{1}, {2}, {3}, {4}}};
  in_an_array(1);
  in_an_array(2);
  in_a_member(&m, 0);
  in_a_member(&m, 3);
  CHECK(m.cells[0].spare == 4 && m.cells[3].spare == 16 && m.count == 4 && m.cells[3].id == 4);
  pointees_of_two_elements(3, 0);
  return done();
}
