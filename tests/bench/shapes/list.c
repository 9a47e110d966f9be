/* A linked list, followed by a recursive mapper. */
#include <stdlib.h>
struct Node { long value; int has_next; struct Node *next; };
#pragma omp declare mapper(struct Node n) map(n, n.next[0:n.has_next])
static struct Node *head, *last;

static void build(long n) {
  head = last = calloc(1, sizeof *head);
  for (long i = 1; i < n; i++) {
    last->has_next = 1;
    last->next = calloc(1, sizeof *last);
    last = last->next;
  }
}
static void enter(void) {
#pragma omp target enter data map(to: head[0:1])
}
static void update_to(void) {
#pragma omp target update to(head[0:1])
}
static void update_from(void) {
#pragma omp target update from(head[0:1])
}
static void leave(void) {
#pragma omp target exit data map(from: head[0:1])
}
static void launch(void) {
#pragma omp target map(tofrom: head[0:1])
  for (struct Node *n = head; n; n = n->next) n->value++;
}
static long counter(void) { return last->value; }
#define DEVICE_BYTES (sizeof(struct Node))
#include "growth.h"
