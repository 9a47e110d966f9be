/* Iterators on `target` itself and on motion clauses, with subscripts read from memory. */
#include "check.h"

struct Row { int n; int *items; };

static void launch(struct Row *rows, int count) {
#pragma omp target map(to: rows[0:count]) map(iterator(int r = 0:count), tofrom: rows[r].items[0:rows[r].n])
  for (int r = 0; r < count; r++)
    for (int i = 0; i < rows[r].n; i++)
      rows[r].items[i] += rows[r].n;
}

static void gather(void) {
  int m[4][4] = {{0}}, order[2] = {3, 0};
#pragma omp target data map(tofrom: m)
  {
    for (int k = 0; k < 16; k++)
      m[k / 4][k % 4] = 1;
#pragma omp target update to(iterator(int d = 1:3): m[d][d]) to(iterator(int k = 0:2): m[order[k]][k:2])
  }
  int wanted[4][4] = {{0, 1, 1, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {1, 1, 0, 0}};
  for (int k = 0; k < 16; k++)
    CHECK_EQ(m[k / 4][k % 4], wanted[k / 4][k % 4]);
}

int main(void) {
  int a[1] = {10}, b[3] = {20, 30, 40};
  struct Row rows[3] = {{1, a}, {0, 0}, {3, b}};
  launch(rows, 3);
  launch(rows, 1);
  launch(rows, 0);
  CHECK(a[0] == 12 && b[2] == 43 && rows[2].items == b && !MAPPED(b) && !MAPPED(rows));
  gather();
  return done();
}
