/* Sections map only their own elements: not the gap in a member array, nor rows that are empty. */
#include "check.h"

static void of_a_member_array(void) {
  struct { int n; int cells[8]; } s = {0, {1, 0, 0, 0, 0, 0, 0, 2}};
#pragma omp target enter data map(to: s.cells[0:2])
#pragma omp target enter data map(to: s.cells[6:2])
  s.cells[0] = s.cells[7] = 0;
#pragma omp target data map(to: s.cells[0:2], s.cells[6:2])
  CHECK(!MAPPED(&s.cells[4]));
#pragma omp target exit data map(from: s.cells[0:2], s.cells[6:2])
  CHECK(s.cells[0] == 1 && s.cells[7] == 2 && !MAPPED(s.cells) && !MAPPED(&s.cells[7]));
}

static void of_rows_with_one_element(int n) {
  int column[4][1] = {{0}}, pillar[4][1][1] = {{{0}}};
#pragma omp target data map(to: column[0:2][0:n], pillar[0:2][0:n][0:n])
  CHECK(MAPPED(column[1]) == n && MAPPED(pillar[1]) == n);
}

int main(void) {
  of_a_member_array();
  of_rows_with_one_element(0);
  of_rows_with_one_element(1);
  return done();
}
