/* What Clang's program keeps in one block, or aligned, stays so. */
#include "../cases/check.h"

typedef struct Child Child;
typedef struct { int n; Child *at; } Children;
struct Child { int id; Children children; };
#pragma omp declare mapper(Children c) map(c, c.at[0:c.n])

static void members_of_two_elements(void) {
  struct { int x, y; } a[3] = {{1, 2}, {3, 4}, {5, 6}};
#pragma omp target data map(tofrom: a[0].x, a[2].y)
#pragma omp target map(tofrom: a[0].x, a[2].y)
  a[2].y += a[0].x;
  CHECK_EQ(a[2].y, 7);
}

static void recursion_through_a_member_then_padding(void) {
  Child leaves[2] = {{1}, {2}}, middle = {3, {2, leaves}};
  Children top = {1, &middle};
  struct { int a, b; double c; } s = {1, 2, 3};
  unsigned long at;
#pragma omp target map(tofrom: top) map(to: s.b, s.c) map(from: at)
  {
    top.at[0].children.at[1].id += top.at[0].id + top.at[0].children.n;
    at = (unsigned long)&s.c;
  }
  CHECK(leaves[1].id == 7 && at % 8 == 0);
}

static void private_copy_on_a_cache_line(void) {
  struct { _Alignas(64) double d[2]; } line = {{1, 2}};
  char before[3] = {1};
  unsigned long at;
#pragma omp target firstprivate(before, line) map(from: at)
  at = (unsigned long)&line.d[before[0]] - (unsigned long)(4 * line.d[1]);
  CHECK_EQ(at % 64, 0);
}

static void iterator_that_takes_no_pieces(void) {
  int a[4] = {1};
#pragma omp target map(iterator(i = 0:2), tofrom: a[0:4])
  a[0]++;
  CHECK_EQ(a[0], 2);
}

int main(void) {
  members_of_two_elements();
  recursion_through_a_member_then_padding();
  private_copy_on_a_cache_line();
  iterator_that_takes_no_pieces();
  return done();
}
