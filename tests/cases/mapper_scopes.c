/* A mapper is visible from its declaration to the end of its scope, under any
   name of its type, and may name another mapper or a global in its clauses. */
#include "check.h"

struct Buffer { int n; int *front, *back; };
typedef struct Buffer Alias;
static int front[4], back[4], window = 3;
static struct Buffer b = {2, front, back};

static void before_any_mapper(void) {
#pragma omp target data map(to: b)
  CHECK(MAPPED(&b) && !MAPPED(front) && !MAPPED(back));
}

#pragma omp declare mapper(Alias x) map(x, x.front[0:x.n])
#pragma omp declare mapper(rear: struct Buffer x) map(x, x.back[1:window])

struct Pair { struct Buffer first, second; };
#pragma omp declare mapper(struct Pair p) map(mapper(rear), tofrom: p.first) map(mapper(default), to: p.second)

static void in_an_inner_scope(void) {
  {
#pragma omp declare mapper(default: struct Buffer x) map(x, x.back[0:1])
#pragma omp target data map(to: b)
    CHECK(!MAPPED(front) && MAPPED(back) && !MAPPED(&back[1]));
  }
#pragma omp target data map(to: b)
  CHECK(MAPPED(&front[1]) && !MAPPED(&front[2]) && !MAPPED(back));
}

static void with_a_global_bound(void) {
  for (window = 1; window <= 2; window++) {
#pragma omp target data map(mapper(rear), to: b)
    CHECK(!MAPPED(back) && MAPPED(&back[window]) && !MAPPED(&back[window + 1]));
  }
}

static void one_mapper_for_each_member(void) {
  struct Pair pair = {{2, 0, back}, {2, front, 0}};
  front[1] = 6;
#pragma omp target map(tofrom: pair)
  pair.first.back[1] = pair.second.front[1]++;
  CHECK(back[1] == 6 && front[1] == 6 && !MAPPED(&pair));
}

int main(void) {
  before_any_mapper();
  in_an_inner_scope();
  with_a_global_bound();
  one_mapper_for_each_member();
  return done();
}
