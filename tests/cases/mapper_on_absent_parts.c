/* Where an implicit variable is present only in part, no mapper reads the rest, which may be junk. */
#include <string.h>

#include "check.h"

struct Vector { int n; int *items; };
#pragma omp declare mapper(struct Vector v) map(v, v.items[0:v.n])
struct Rows { int n; int **rows; };
#pragma omp declare mapper(struct Rows r) map(to: r.n, r.rows[0:r.n]) \
    map(iterator(i = 0:r.n), tofrom: r.rows[i][0:1])
struct Sparse { int in; char unlisted[2000]; int out; };
#pragma omp declare mapper(struct Sparse s) map(s.in, s.out)
struct Several { struct Vector before; struct Sparse sparse; struct Vector used; struct Rows after; };

static void one_member(void) {
  int items[2] = {1, 2};
  struct Several all;
  memset(&all, 0x7f, sizeof all);
  all.used = (struct Vector){2, items};
#pragma omp target data map(tofrom: all.used)
  {
#pragma omp target
    all.used.items[1] += all.used.n;
    CHECK(items[1] == 2 && !MAPPED(&all.sparse.in) && !MAPPED(&all.sparse.out));
  }
  CHECK(items[1] == 4 && !MAPPED(&all.used));
}

static void some_elements(int first) {
  int items[1] = {1};
  struct Vector vectors[4];
  memset(vectors, 0xff, sizeof vectors);
  vectors[first] = (struct Vector){1, items};
#pragma omp target data map(tofrom: vectors[first:1])
  {
#pragma omp target
    vectors[first].items[0] += 5;
    CHECK_EQ(items[0], 1);
  }
  CHECK(items[0] == 6 && !MAPPED(items));
}

/* The pointee of a present element is still mapped, if nothing has done that. */
static void present_without_its_pointee(void) {
  int items[1] = {1};
  struct Vector vectors[2] = {{-1, items}, {1, items}};
  char *bytes = (char *)&vectors[1];
  unsigned long seen = 0;
#pragma omp target data map(to: bytes[0:sizeof vectors[1]])
#pragma omp target map(from: seen)
  vectors[1].items[0] = 3, seen = (unsigned long)vectors[1].items;
  CHECK(items[0] == 3 && seen != (unsigned long)items && !MAPPED(items));
}

static void elements_with_some_members(void) {
  struct Sparse sparse[3] = {{0}, {4}};
#pragma omp target data map(tofrom: sparse[1])
#pragma omp target
  sparse[1].out = sparse[1].in;
  CHECK(sparse[1].out == 4 && !MAPPED(&sparse[0].in) && !MAPPED(&sparse[2].out));
}

int main(void) {
  one_member();
  some_elements(0);
  some_elements(2);
  present_without_its_pointee();
  elements_with_some_members();
  return done();
}
