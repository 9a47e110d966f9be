/* An update that skips along two dimensions applies the mapper to just the elements that it names. */
#include "check.h"

enum { ROWS = 4, COLUMNS = 5 };
typedef struct { int id; int *value; } Cell;
#pragma omp declare mapper(Cell c) map(c, c.value[0:1])

static Cell cells[ROWS][COLUMNS];
static int values[ROWS][COLUMNS][2];

static void fill(int number) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++)
      cells[i][j].id = values[i][j][0] = number, cells[i][j].value = values[i][j];
}

int main(void) {
  fill(1);
#pragma omp target data map(to: cells)
  {
    fill(0);
#pragma omp target update from(cells[1:2:2][0:2:3])
  }
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) {
      int is_named = i % 2 == 1 && j % 3 == 0;
      CHECK(cells[i][j].id == is_named && values[i][j][0] == is_named);
      CHECK(cells[i][j].value == values[i][j] && !MAPPED(values[i][j]));
    }
  return done();
}
