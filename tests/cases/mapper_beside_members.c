/* A member with a mapper shares its struct's storage with the members listed beside it. */
#include "check.h"

typedef struct { char tag; int n; double *v; long cache; } Vector;
#pragma omp declare mapper(Vector x) map(to: x.n, x.v) map(x.v[0:x.n])
struct Problem { char name[5]; short steps; Vector left; int host_only; Vector right[2]; float error; };

static void run(struct Problem *p, int k) {
#pragma omp target data map(from: p->error) map(tofrom: p->right[k], p->steps) map(to: p->left)
  {
    p->host_only = p->left.cache = p->right[k].cache = 9;
    p->left.v[0] = -1;
#pragma omp target map(alloc: p->error, p->right[k], p->steps, p->left)
    p->error = p->right[k].v[p->right[k].n - 1] += p->left.v[0]++ + p->steps++;
  }
  CHECK(p->host_only == 9 && p->left.cache == 9 && p->right[k].cache == 9 && p->left.v[0] == -1);
  CHECK(!MAPPED(&p->steps) && !MAPPED(&p->error) && !MAPPED(p->left.v) && !MAPPED(p->right[k].v));
}

int main(void) {
  double a[1] = {10}, b[2] = {1, 2}, c[3] = {3, 4, 5};
  struct Problem p = {"heat", 100, {'l', 1, a}, 0, {{'r', 2, b}, {'s', 3, c}}, 0};
  run(&p, 0);
  CHECK(p.error == 112 && b[1] == 112 && p.steps == 101);
  run(&p, 1);
  CHECK(p.error == 105 && c[2] == 105 && p.steps == 102);
  return done();
}
