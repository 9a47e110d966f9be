/* Following a list takes no stack: this one would need several times the stack that there is. */
#include <sys/resource.h>
#include "check.h"

enum { N = 20000 };
struct Node { long value; struct Node *next; };
#pragma omp declare mapper(struct Node n) map(n, n.next[0:n.next ? 1 : 0])

static struct Node nodes[N];

int main(void) {
  struct rlimit small_stack = {256 << 10, 256 << 10};
  CHECK_EQ(setrlimit(RLIMIT_STACK, &small_stack), 0);

  /* The step is prime to N, so the list visits every node out of address order. */
  struct Node *head = &nodes[0], *tail = head;
  for (long i = 1; i < N; i++)
    tail = tail->next = &nodes[i * 7919 % N];

#pragma omp target data map(tofrom: head[0:1])
  {
#pragma omp target
    for (struct Node *n = head; n->next; n = n->next)
      n->next->value = n->value + 1;
    CHECK(tail->value == 0 && MAPPED(tail));
  }
  CHECK(tail->value == N - 1 && !MAPPED(tail) && head->next == &nodes[7919]);
  return done();
}
