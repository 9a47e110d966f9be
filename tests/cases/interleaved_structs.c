/* Members of several structs, pointees and scalars may be listed in any order. */
#include "check.h"

struct Body { char kind; double mass; int *hits; float speed[3]; long steps; };

int main(void) {
  int hits_a[2] = {1, 2}, hits_b[2] = {3, 4}, plain[2] = {5, 6}, k = 7;
  struct Body a = {'a', 1, hits_a, {1, 2, 3}, 0}, b = {'b', 2, hits_b, {4, 5, 6}, 0};
  struct Body pair[2] = {{'c', 3, 0, {0}, 0}, {'d', 4, 0, {0}, 0}}, *q = &pair[1];
  double total = 0;

#pragma omp target map(from: b.steps) map(to: a.hits[0:2], plain, b.kind) map(from: total) \
    map(tofrom: a.speed[1:2], q->mass, b.hits[1:1]) map(to: b.hits, a.kind, q->kind, a.hits) \
    map(from: a.steps, q->steps) map(to: b.speed)
  {
    a.steps = a.kind++ + a.hits[1]++;
    b.steps = b.kind++ + plain[1]++;
    q->steps = q->kind++ + k++;
    b.hits[1] *= 10;
    a.speed[2] += b.speed[2]++;
    total = q->mass *= 2;
  }
  CHECK(a.steps == 'a' + 2 && b.steps == 'b' + 6 && pair[1].steps == 'd' + 7 && total == 8);
  CHECK(a.kind == 'a' && b.kind == 'b' && pair[1].kind == 'd' && k == 7 && plain[1] == 6);
  CHECK(hits_a[1] == 2 && hits_b[1] == 40 && a.speed[2] == 9 && b.speed[2] == 6 && pair[1].mass == 8);
  CHECK(a.hits == hits_a && b.hits == hits_b && !MAPPED(&a.kind) && !MAPPED(&b.steps));
  return done();
}
