/* A recursive type: a list whose mapper names the next node. */
#include <stdlib.h>
enum { N = 500 };
struct Node { long value; int has_next; struct Node *next; };
#pragma omp declare mapper(struct Node n) map(n, n.next[0:n.has_next])
static struct Node *first, *last;
static long total;

static void setup(void) {
  first = last = calloc(1, sizeof *first);
  for (int i = 1; i < N; i++) {
    last->has_next = 1;
    last->next = calloc(1, sizeof *last);
    last = last->next;
  }
  last->value = 2;
}
static void step(void) {
  struct Node *head = first;
#pragma omp target map(to : head[0:1]) map(tofrom : total)
  {
    struct Node *n = head;
    while (n->next) n = n->next;
    total += n->value++;
  }
}
static int check(long steps) { return total == 2 * steps; }
#include "workload.h"
