// libomptarget alone gets this wrong, so it also shows that the runtime is in use.
#include "check.h"

struct Row {
  int len;
  double *values;
};
#pragma omp declare mapper(Row row) map(row, row.values[0:row.len])

// More components than the MEMBER_OF field can number.
enum { ROWS = 30000 };
static Row rows[ROWS];
static double values[ROWS][2];

int main() {
  for (int i = 0; i < ROWS; i++) rows[i] = {1, values[i]};
  uintptr_t seen;
  for (int round = 0; round < 2; round++) {
    rows[0].values[0] = 10;
#pragma omp target map(rows[0:1]) map(from : seen)
    rows[0].values[0]++, seen = ADDRESS(rows[0].values);
    CHECK(values[0][0] == 11 && !MAPPED(rows));
    CHECK_MOVED(seen, values[0]);
  }
  int wrong = 0;
#pragma omp target map(rows[0:ROWS], wrong) map(from : seen)
  for (int i = 0; i < ROWS; i++) wrong += rows[i].len++ != 1, seen = ADDRESS(rows[i].values);
  for (Row &row : rows) wrong += row.len != 2;
  CHECK_EQ(wrong, 0);
  CHECK_MOVED(seen, values[ROWS - 1]);
  return done();
}
