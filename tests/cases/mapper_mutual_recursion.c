/* Mappers of two types that point at each other. */
#include "check.h"

struct Edge;
struct Vertex { int mark; int degree; struct Edge *edges; };
struct Edge { int weight; struct Vertex *to; };
#pragma omp declare mapper(struct Edge e) map(e, e.to[0:e.to != 0])
#pragma omp declare mapper(struct Vertex v) map(v, v.edges[0:v.degree])

int main(void) {
  struct Vertex c = {3, 0, 0};
  struct Edge from_b[1] = {{20, &c}};
  struct Vertex b = {2, 1, from_b};
  struct Edge from_a[2] = {{10, &b}, {30, 0}};
  struct Vertex a = {1, 2, from_a};

#pragma omp target data map(tofrom: a)
  {
    CHECK(MAPPED(&from_a[1]) && MAPPED(&b) && MAPPED(from_b) && MAPPED(&c));
#pragma omp target
    for (struct Vertex *v = &a; v->degree; v = v->edges[0].to)
      v->edges[0].to->mark = v->mark + v->edges[0].weight;
    CHECK_EQ(c.mark, 3);
  }
  CHECK(b.mark == 11 && c.mark == 31 && from_b[0].to == &c && !MAPPED(&c) && !MAPPED(from_b));
  return done();
}
