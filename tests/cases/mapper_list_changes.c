/* Pointers between the nodes of a recursive type are attached as any others are. */
#include "check.h"

struct Node { int value, has_next; struct Node *next; };
#pragma omp declare mapper(struct Node n) map(n, n.next[0:n.has_next])

struct Tagged { long host_only; int value; struct Tagged *next; };
#pragma omp declare mapper(struct Tagged t) map(t.value, t.next, t.next[0:1])

static void new_node_at_the_old_device_address(void) {
  struct Node old = {2}, new = {3}, head = {1, 1, &old};
#pragma omp target enter data map(to: head)
#pragma omp target exit data map(release: old)
  head.next = &new;
#pragma omp target data map(to: head)
  {
#pragma omp target
    head.value = head.next->value;
#pragma omp target update from(head)
  }
  CHECK(head.next == &new && head.value == 3);
#pragma omp target exit data map(release: head)
  CHECK(!MAPPED(&head) && !MAPPED(&old) && !MAPPED(&new));
}

static void nodes_without_their_first_member(void) {
  struct Tagged third = {0, 3}, second = {0, 2, &third}, first = {0, 1, &second};
  int digits = 0;
#pragma omp target data map(to: first)
  {
    second.value = third.value = 9;
#pragma omp target map(tofrom: digits)
    for (struct Tagged *node = &first; node; node = node->next)
      digits = 10 * digits + node->value;
  }
  CHECK_EQ(digits, 123);
  CHECK(!MAPPED(&first.value) && !MAPPED(&third.value));
}

int main(void) {
  new_node_at_the_old_device_address();
  nodes_without_their_first_member();
  return done();
}
