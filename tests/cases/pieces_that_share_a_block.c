/* Items that meet only at run time still get one block, the right address and their alignment. */
#include "check.h"

struct Point { int x; double unlisted; int y; };
struct Padded { double first; int last; };
#pragma omp declare mapper(struct Padded p) map(p.first, p.last)
struct Counted { int *items; int n; };
#pragma omp declare mapper(struct Counted c) map(c.items, c.n)
struct Mixed { char bytes[4]; int count; double sum; };

static void members_in_two_iterator_clauses(int n) {
  struct Point a = {1, 0, 0}, b = {2, 0, 0}, *points[2] = {&a, &b};
#pragma omp target map(iterator(i = 0:n), to: points[i]->x) map(iterator(i = 0:n), from: points[i]->y)
  for (int i = 0; i < n; i++)
    points[i]->y = 10 * points[i]->x++;
  CHECK(a.x == 1 && a.y == 10 && b.x == 2 && b.y == 20 && !MAPPED(&a.x) && !MAPPED(&b.y));
}

static void one_element_then_an_array(int one) {
  struct Padded values[1] = {{1, 2}};
#pragma omp target data map(tofrom: values[0])
#pragma omp target map(tofrom: values[0:one])
  values[0].last += values[0].first;
  CHECK(values[0].last == 3 && !MAPPED(values));
}

static void always_without_the_padding(int one) {
  struct Padded values[1] = {{1, 2}};
  struct Counted counted[1] = {{0, 3}};
#pragma omp target data map(tofrom: values[0], counted[0])
  {
    values[0].last = counted[0].n = 7;
#pragma omp target map(always, tofrom: values[0:one], counted[0:one])
    values[0].last += counted[0].n++;
    CHECK(values[0].last == 14 && counted[0].n == 8);
  }
  CHECK(!MAPPED(values) && !MAPPED(counted));
}

static void empty_first_member(int none) {
  struct Mixed m = {{0}, 1, 2};
  unsigned long address = 1;
#pragma omp target map(tofrom: m.bytes[0:none], m.sum) map(alloc: m.count) map(from: address)
  address = (unsigned long)&m.sum;
  CHECK_EQ(address % 8, 0);
}

static void another_path_to_the_same_array(int one) {
  int a[4] = {1, 2, 3, 4}, *holder[1] = {a}, seen = 0;
#pragma omp target map(to: holder[0][3:one]) map(iterator(i = 0:one), tofrom: a[i]) map(from: seen)
  seen = a[0]++ + holder[0][3];
  CHECK(seen == 5 && a[0] == 2 && !MAPPED(a));
}

static void empty_section_before_aliases(int none) {
  int a[8] = {0, 0, 0, 0, 4, 5}, *unused = a, *in = a + 5;
#pragma omp target map(to: unused[1:none]) map(to: in[0:1]) map(tofrom: a[4:2])
  a[4] = unused ? a[4] + in[0] : 0;
  CHECK(a[4] == 9 && !MAPPED(in));
}

static void pointer_with_no_pieces_of_its_own(int none) {
  int a[4] = {1, 2, 3, 4}, *p = a, seen = 0;
#pragma omp target data map(to: p[0:1])
  {
    a[0] = 0;
#pragma omp target map(iterator(i = 2:4), to: a[i]) map(iterator(i = 0:none), to: p[i]) map(from: seen)
    seen = 10 * p[0] + a[3];
  }
  CHECK(seen == 14 && !MAPPED(a) && !MAPPED(a + 3));
}

int main(void) {
  pointer_with_no_pieces_of_its_own(0);
  empty_section_before_aliases(0);
  members_in_two_iterator_clauses(2);
  one_element_then_an_array(1);
  always_without_the_padding(1);
  empty_first_member(0);
  another_path_to_the_same_array(1);
  return done();
}
