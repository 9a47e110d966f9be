/* The nodes of a list may lie in one mapped array, in any order, and the list may be long. */
#include <stdlib.h>

#include "check.h"

#define N 20000

struct Node { int value; struct Node *next; };
#pragma omp declare mapper(struct Node n) map(n, n.next[0:n.next != 0])

static long sum_on_device(struct Node *head) {
  long sum = 0;
#pragma omp target map(tofrom: sum)
  for (struct Node *node = head; node; node = node->next)
    sum += node->value++;
  return sum;
}

int main(void) {
  struct Node *pool = calloc(N, sizeof *pool), outside = {5};
  pool[0].next = &outside;
  for (int i = 1; i < N; i++)
    pool[i].next = &pool[i - 1];

#pragma omp target enter data map(to: pool[0:N])
  CHECK_EQ(sum_on_device(&pool[N - 1]), 5);
  outside.value = pool[7].value = 10;
#pragma omp target update to(pool[0:N])
  CHECK_EQ(sum_on_device(&pool[N - 1]), 20);
#pragma omp target update from(iterator(i = 1:N): pool[i].value)
  CHECK(pool[0].value == 0 && pool[7].value == 11 && pool[N - 1].value == 1);
  CHECK_EQ(sum_on_device(&pool[N - 1]), N + 21);
#pragma omp target exit data map(from: pool[0:N])
  CHECK(pool[0].value == 2 && outside.value == 12 && pool[1].next == pool);
  CHECK(!MAPPED(pool) && !MAPPED(&outside));
  free(pool);
  return done();
}
