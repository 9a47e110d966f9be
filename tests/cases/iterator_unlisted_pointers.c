/* A kernel reaches an iterator's pointees though no clause lists the pointers, whatever else is listed. */
#include "check.h"

static int first[2] = {1, 2}, second[2] = {3, 4};

static void beside_another_member(void) {
  struct { int n; int *rows[2]; } grid = {2, {first, second}};
  int sum = 0;
#pragma omp target data map(to: first, second)
  {
    second[1] = -1;
#pragma omp target map(to: grid.n) map(iterator(int i = 0:2), to: grid.rows[i][0:2]) map(tofrom: sum)
    for (int i = 0; i < grid.n; i++)
      sum += grid.rows[i][1];
    second[1] = 4;
  }
  CHECK(sum == 6 && !MAPPED(&grid.n) && !MAPPED(&grid.rows[1]));
}

static void beside_another_array(void) {
  int *table[2] = {first, second}, **rows = table, seen[2] = {0};
#pragma omp target map(from: seen) map(iterator(int i = 0:2), to: rows[i][0:2])
  for (int i = 0; i < 2; i++)
    seen[i] = ++rows[i][1];
  CHECK(seen[0] == 3 && seen[1] == 5 && first[1] == 2 && second[1] == 4);
  CHECK(!MAPPED(table) && !MAPPED(second));
}

int main(void) {
  beside_another_member();
  beside_another_array();
  return done();
}
