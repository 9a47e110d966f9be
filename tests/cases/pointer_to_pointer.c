/* Each level of indirection is its own block, attached to the level above. */
#include "check.h"

struct Leaf { int n; short *data; };
struct Branch { long pad; struct Leaf *leaf; };
struct Root { struct Branch *branch; };

static void jagged(void) {
  int r0[2] = {1, 2}, r1[3] = {3, 4, 5}, *rows[2] = {r0, r1}, **pp = rows;
#pragma omp target map(to: pp[0:2], pp[0][0:2]) map(tofrom: pp[1][1:2])
  pp[1][2] += pp[0][1]++;
  CHECK(r1[2] == 7 && r0[1] == 2 && rows[0] == r0 && rows[1] == r1);

  int *p = r0;
  pp = &p;
#pragma omp target data map(tofrom: *pp, (*pp)[0:2])
  {
#pragma omp target
    (*pp)[0] = 50;
    CHECK_EQ(r0[0], 1);
  }
  CHECK(r0[0] == 50 && p == r0 && !MAPPED(&p) && !MAPPED(r0));
}

static void chain(int n) {
  short data[3] = {1, 2, 3};
  struct Leaf leaf = {n, data};
  struct Branch branch = {0, &leaf};
  struct Root root = {&branch}, *a = &root;

#pragma omp target data map(tofrom: a->branch->leaf->data[0:n]) \
    map(to: a->branch->leaf[0:1], a->branch, a->branch->leaf)
  {
    leaf.n = data[2] = 0;
#pragma omp target
    a->branch->leaf->data[0] = a->branch->leaf->data[a->branch->leaf->n - 1];
    CHECK_EQ(data[0], 1);
  }
  CHECK(data[0] == 3 && !MAPPED(&leaf) && !MAPPED(&branch.leaf) && !MAPPED(&root));

  /* Only the last block of a chain is mapped when only it is listed. */
#pragma omp target data map(to: a->branch->leaf->data[0:n])
  CHECK(MAPPED(data) && !MAPPED(&leaf.data) && !MAPPED(&branch.leaf) && !MAPPED(&root));
}

int main(void) {
  jagged();
  chain(3);
  return done();
}
