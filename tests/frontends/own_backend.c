// Calls the functions that examples/own_backend.rs writes.

#include "../cases/check.h"

struct Row {
  long len;
  double *values;
};

long copy_in(struct Row *rows, long n), copy_out(struct Row *rows, long n);

int main(void) {
  double values[3] = {1, 2, 3};
  struct Row storage[3] = {{2, values}, {0, 0}, {1, values + 2}}, *rows = storage;
  copy_in(rows, 3);
  values[2] = -1;
#pragma omp target
  rows[0].values[1] += rows[2].values[0];
  CHECK(values[1] == 2);
  copy_out(rows, 3);
  CHECK(values[1] == 5 && values[2] == 3 && rows[2].values == values + 2);
  CHECK(!MAPPED(rows) && !MAPPED(values));
  return done();
}
