/* What a mapper leaves out is not copied back, and does not misalign the rest. */
#include "check.h"

typedef struct { int host_only; int n; } Count;
#pragma omp declare mapper(Count c) map(c.n)

static void at_the_start_of_a_struct(void) {
  struct { Count count; double total; } tally = {{1, 2}, 3};
  unsigned long address = 1;
#pragma omp target map(tofrom: tally) map(from: address)
  address = (unsigned long)&tally.total, tally.total += tally.count.n;
  CHECK(address % sizeof(double) == 0 && tally.total == 5 && !MAPPED(&tally.total));
}

typedef struct { int key; int host_only; struct Link *next; } Node;
struct Link { int tag; Node node; };
#pragma omp declare mapper(Node n) map(n.key, n.next, n.next->node)

static void in_a_recursive_member(void) {
  struct Link last = {0, {3, 0, 0}}, middle = {0, {2, 0, &last}};
  Node first = {1, 0, &middle};
#pragma omp target data map(tofrom: first)
  {
    middle.node.host_only = last.node.host_only = 9;
#pragma omp target map(alloc: first)
    first.next->node.next->node.key += first.next->node.key;
    CHECK_EQ(last.node.key, 3);
  }
  CHECK(last.node.key == 5 && middle.node.host_only == 9 && last.node.host_only == 9);
  CHECK(!MAPPED(&first) && !MAPPED(&middle.node) && !MAPPED(&last.node));
}

int main(void) {
  at_the_start_of_a_struct();
  in_a_recursive_member();
  return done();
}
