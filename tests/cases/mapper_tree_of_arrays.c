/* A recursive type whose children are an array, with a payload that has its own mapper. */
#include <stdlib.h>
#include "check.h"

typedef struct { int n; int *items; } List;
#pragma omp declare mapper(List l) map(l, l.items[0:l.n])
struct Tree { List load; int count; struct Tree *children; };
#pragma omp declare mapper(struct Tree t) map(t.load, t.count, t.children, t.children[0:t.count])

static void grow(struct Tree *t, int depth) {
  t->load.n = 1;
  t->load.items = malloc(sizeof(int));
  t->load.items[0] = depth;
  t->count = depth;
  t->children = depth ? malloc(depth * sizeof *t) : 0;
  for (int i = 0; i < depth; i++)
    grow(&t->children[i], depth - 1);
}

static int mapped_loads(struct Tree *t) {
  int count = MAPPED(t->load.items);
  for (int i = 0; i < t->count; i++)
    count += mapped_loads(&t->children[i]);
  return count;
}

int main(void) {
  struct Tree root;
  grow(&root, 4);
  int *leaf = root.children[3].children[2].children[1].children[0].load.items;

#pragma omp target data map(tofrom: root)
  {
    CHECK_EQ(mapped_loads(&root), 65);
#pragma omp target
    {
      int sum = 0;
      struct Tree *t = &root;
      for (; t->count; t = &t->children[t->count - 1])
        sum += t->load.items[0];
      t->load.items[0] = sum;
    }
    CHECK_EQ(*leaf, 0);
  }
  CHECK(*leaf == 10 && mapped_loads(&root) == 0 && !MAPPED(root.children));
  return done();
}
