/* A recursive mapper visits a shared node once and ends on a cycle. */
#include "check.h"

struct Node { int value; struct Node *left, *right; };
#pragma omp declare mapper(struct Node n) map(n, n.left[0:n.left != 0], n.right[0:n.right != 0])

enum { N = 64 };
static struct Node storage[2 * N];

/* Nodes are not neighbours, so each is its own block. */
static struct Node *node(int i) { return &storage[2 * i]; }

static int mapped_nodes(void) {
  int count = 0;
  for (int i = 0; i < N; i++)
    count += MAPPED(node(i));
  return count;
}

/* There are 2 to the 63rd paths through this graph. */
static void diamonds(void) {
  struct Node *top = node(0);
  int shared = 0;
  for (int i = 0; i < N; i++) {
    node(i)->value = i;
    node(i)->left = node(i)->right = i + 1 < N ? node(i + 1) : 0;
  }
#pragma omp target enter data map(to: top[0:1])
#pragma omp target map(tofrom: shared)
  for (struct Node *n = top; n; n = n->value++ % 2 ? n->left : n->right)
    shared += n->left == n->right;
  CHECK(shared == N && mapped_nodes() == N && node(N - 1)->value == N - 1);
#pragma omp target exit data map(from: top[0:1])
  CHECK(node(N - 1)->value == N && node(5)->right == node(6) && mapped_nodes() == 0);
}

static void ring(int length) {
  struct Node *start = node(0);
  int closed = 0;
  for (int i = 0; i < length; i++) {
    node(i)->value = 1;
    node(i)->left = node((i + length - 1) % length);
    node(i)->right = node((i + 1) % length);
  }
#pragma omp target data map(tofrom: start[0:1])
  {
    node(length - 1)->value = 5;
#pragma omp target update to(start[0:1])
#pragma omp target map(tofrom: start[0:1], closed)
    {
      struct Node *n = start;
      for (int i = 0; i < length; i++, n = n->right)
        n->value *= 2, closed += n->right->left == n;
      closed += n == start;
    }
    CHECK_EQ(node(length - 1)->value, 5);
  }
  CHECK(closed == length + 1 && node(length - 1)->value == 10 && mapped_nodes() == 0);
}

int main(void) {
  diamonds();
  ring(1);
  ring(2);
  ring(9);
  return done();
}
