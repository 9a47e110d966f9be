/* Members of one struct share a block, whichever pointers, subscripts and iterators list them. */
#include "check.h"

struct Inner { int a, b; };
struct Record { int first, middle, last; struct Inner inner; };

#define APART(low, high) ((char *)ON_DEVICE(high) - (char *)ON_DEVICE(low))

static void two_pointers(struct Record *in, struct Record *out) {
  in->first = 4;
#pragma omp target enter data map(to: in->first) map(alloc: out->last)
  CHECK_EQ(APART(&in->first, &in->last), 2 * sizeof(int));
#pragma omp target map(present, alloc: in->first, in->last)
  in->last = in->first + 1;
#pragma omp target exit data map(release: in->first) map(from: in->last)
  CHECK(in->last == 5 && !MAPPED(&in->first) && !MAPPED(&in->last));
}

static void two_pointers_count_once(struct Record *in, struct Record *out) {
#pragma omp target enter data map(to: in[0])
#pragma omp target enter data map(to: in->first, out->last)
#pragma omp target exit data map(release: in[0])
#pragma omp target enter data map(to: in[0])
#pragma omp target exit data map(release: in->first, out->last)
  CHECK(MAPPED(in));
#pragma omp target exit data map(release: in[0])
  CHECK(!MAPPED(in));
}

static void different_structs_stay_apart(struct Record *in, struct Record *out) {
#pragma omp target enter data map(to: in->last, out->first)
#pragma omp target exit data map(release: in->last)
  CHECK(!MAPPED(&in->last) && MAPPED(&out->first));
#pragma omp target exit data map(release: out->first)
}

static void two_subscripts(int i, int j) {
  struct Record all[2] = {{0}};
#pragma omp target data map(to: all[i].first) map(to: all[j].last)
  CHECK_EQ(APART(&all[i].first, &all[i].last), 2 * sizeof(int));
  CHECK(!MAPPED(&all[i].first) && !MAPPED(&all[i].last));
}

static void pointer_to_a_nested_struct(void) {
  struct Record r = {0};
  struct Inner *inner = &r.inner;
#pragma omp target data map(to: r.inner.a, inner->b)
  CHECK_EQ(APART(&r.inner.a, &r.inner.b), sizeof(int));
  CHECK(!MAPPED(&r.inner.a) && !MAPPED(&r.inner.b));
}

static void another_item_between_members(int one) {
  struct Record r = {1, 2, 3}, *records[1] = {&r};
  int *middle = &r.middle;
#pragma omp target map(iterator(i = 0:one), to: records[i]->first) map(to: middle[0:1]) \
    map(iterator(i = 0:one), from: records[i]->last)
  records[0]->last = 10 * records[0]->first + middle[0];
  CHECK(r.last == 12 && !MAPPED(&r.first) && !MAPPED(middle) && !MAPPED(&r.last));
}

static void another_item_between_elements(int n) {
  int a[5] = {1, 2, 3, 4, 5}, *between = a + 1;
#pragma omp target map(iterator(i = 0:n:2), tofrom: a[i]) map(to: between[0:1])
  for (int i = 0; i < n; i += 2)
    a[i] += between[0];
  CHECK(a[0] == 3 && a[2] == 5 && a[4] == 7 && !MAPPED(a) && !MAPPED(between));
}

static void elements_by_two_bases(int n) {
  int a[5] = {0}, *p = a, *q = a + 1;
#pragma omp target data map(iterator(i = 0:n), to: p[i], q[i])
  CHECK_EQ(APART(a, a + n), n * sizeof(int));
  CHECK(!MAPPED(a) && !MAPPED(a + n));
}

struct Shelf { struct Inner items[3]; };

static void members_of_iterated_elements(int n) {
  struct Shelf shelf = {{{0}}};
#pragma omp target enter data map(iterator(i = 0:n), to: shelf.items[i].a)
  CHECK_EQ(APART(&shelf.items[0].a, &shelf.items[2].a), 2 * sizeof(struct Inner));
#pragma omp target exit data map(release: shelf.items[0].a, shelf.items[2].a)
  CHECK(!MAPPED(&shelf.items[0].a) && !MAPPED(&shelf.items[2].a));
}

static void pointer_to_an_element(void) {
  struct Shelf shelf = {{{0}}};
  struct Inner *item = &shelf.items[1];
#pragma omp target enter data map(to: shelf.items[1].a, item->b)
#pragma omp target exit data map(release: item->a, item->b)
  CHECK(!MAPPED(&item->a) && !MAPPED(&item->b));
}

/* The second clause lists the array, which is then not mapped implicitly. */
static void pointers_of_an_array_listed_later(int none) {
  int value = 1, *pointers[2] = {&value, &value};
  unsigned long seen = 0;
#pragma omp target map(iterator(i = 0:2), to: pointers[i][0:1]) \
    map(iterator(i = 0:none), to: pointers[i]) map(from: seen)
  seen = (unsigned long)pointers[1];
  CHECK(seen != (unsigned long)&value && !MAPPED(pointers));
}

int linked[4];
#pragma omp declare target link(linked)

static void elements_of_a_linked_array(int n) {
#pragma omp target map(iterator(i = 0:n:2), tofrom: linked[i])
  linked[0] = linked[2] = 6;
  CHECK(linked[0] == 6 && linked[2] == 6 && !MAPPED(linked));
}

int main(void) {
  members_of_iterated_elements(3);
  pointer_to_an_element();
  pointers_of_an_array_listed_later(0);
  elements_of_a_linked_array(4);
  struct Record records[2] = {{0}};
  two_pointers(records, records);
  two_pointers_count_once(records, records);
  different_structs_stay_apart(records, records + 1);
  two_subscripts(1, 1);
  pointer_to_a_nested_struct();
  another_item_between_members(1);
  another_item_between_elements(5);
  elements_by_two_bases(4);
  return done();
}
