/* Sections that an iterator enters are blocks of their own, as if each had been listed. */
#include "check.h"

#define N 3

struct Table { int rows; int cells[N][2]; };

static void rows_of_a_matrix(int (*rows)[2]) {
#pragma omp target enter data map(iterator(i = 0:N), to: rows[i][0:2])
  for (int i = 0; i < N; i++) {
#pragma omp target map(present, alloc: rows[i][0:2])
    rows[i][0] = i + 1;
#pragma omp target exit data map(from: rows[i][0:2])
    CHECK(rows[i][0] == i + 1 && !MAPPED(rows[i]));
  }
}

static void rows_of_a_member(struct Table *table) {
#pragma omp target enter data map(iterator(i = 0:N), to: table->cells[i])
#pragma omp target exit data map(release: table->cells[0])
  CHECK(!MAPPED(table->cells[0]) && MAPPED(table->cells[1]));
#pragma omp target exit data map(iterator(i = 1:N), release: table->cells[i])
  CHECK(!MAPPED(table->cells[N - 1]));
}

/* Beside another member they are one block, as members of a struct always are. */
static void rows_beside_a_sibling(struct Table *table) {
#pragma omp target enter data map(to: table->rows) map(iterator(i = 0:N:2), to: table->cells[i])
  CHECK_EQ((int *)ON_DEVICE(table->cells[2]) - (int *)ON_DEVICE(table), 5);
#pragma omp target exit data map(release: table->rows) map(iterator(i = 0:N:2), release: table->cells[i])
  CHECK(!MAPPED(table) && !MAPPED(table->cells[2]));
}

/* So are the pointers to the rows, which a kernel subscripts as one array. */
static void row_pointers(int **rows) {
#pragma omp target enter data map(iterator(i = 0:N), to: rows[i], rows[i][0:2])
#pragma omp target
  for (int i = 0; i < N; i++)
    rows[i][1] = 7 + i;
  CHECK_EQ(rows[2][1], 0);
#pragma omp target exit data map(iterator(i = 0:N), from: rows[i], rows[i][0:2])
  CHECK(rows[0][1] == 7 && rows[2][1] == 9 && !MAPPED(rows) && !MAPPED(rows[2]));
}

int main(void) {
  int matrix[N][2] = {{0}}, *pointers[N] = {matrix[0], matrix[1], matrix[2]};
  struct Table table = {0};
  rows_of_a_matrix(matrix);
  rows_of_a_member(&table);
  rows_beside_a_sibling(&table);
  row_pointers(pointers);
  return done();
}
