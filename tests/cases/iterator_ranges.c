/* Iterators with steps in both directions, empty ranges, other types and several variables. */
#include "check.h"

static int cells[3][4][2];
static int *slots[3][4];

static int mapped_in_row(int y) {
  int digits = 0;
  for (int x = 0; x < 4; x++)
    digits = 10 * digits + MAPPED(cells[y][x]);
  return digits;
}

static int with_range(int begin, int end, int step) {
  int **row = slots[0], digits = -1;
#pragma omp target data map(iterator(i = begin:end:step), to: row[i][0:2])
  {
    digits = mapped_in_row(0);
    begin = end = step = 0;
  }
  CHECK_EQ(mapped_in_row(0), 0);
  return digits;
}

int main(void) {
  int i = 99;
  for (int k = 0; k < 12; k++)
    slots[k / 4][k % 4] = cells[k / 4][k % 4];

  CHECK_EQ(with_range(0, 4, 2), 1010);
  CHECK_EQ(with_range(0, 4, 3), 1001);
  CHECK_EQ(with_range(3, 0, -1), 111);
  CHECK_EQ(with_range(3, -1, -2), 101);
  CHECK_EQ(with_range(2, 2, 1), 0);
  CHECK_EQ(with_range(3, 1, 1), 0);
  CHECK_EQ(with_range(1, 3, -1), 0);

#pragma omp target data map(to: slots) \
    map(iterator(unsigned char y = 1:3, long i = 3:0:-2), tofrom: slots[y][i][y - 1:1])
  {
    CHECK(mapped_in_row(0) == 0 && mapped_in_row(1) == 101 && mapped_in_row(2) == 0);
    CHECK(MAPPED(&cells[2][1][1]) && MAPPED(&cells[2][3][1]) && !MAPPED(&cells[1][1][1]));
#pragma omp target
    slots[1][3][0] = slots[2][1][1] = i;
    CHECK_EQ(cells[1][3][0], 0);
  }
  CHECK(cells[1][3][0] == 99 && cells[2][1][1] == 99 && i == 99);
  return done();
}
