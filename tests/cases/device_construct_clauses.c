/* The clauses of a construct that the device never reaches may use what only the host has. */
#include "check.h"

struct Row { int length, *cells; };
#pragma omp declare mapper(struct Row row) map(row, row.cells[0:row.length / 2 * 2])

int table[4] = {1, 2, 3, 4}, length = 4, *cursor = table;
static int device(void) { return omp_get_default_device(); }
#pragma omp declare target enter(device) device_type(host)

static int work(int x, int stage) {
  int cells[2] = {0};
  struct Row row = {2, cells};
  double large[1000];
  if (stage) {
    large[999] = 100;
#pragma omp target enter data map(to: table[0:length]) device(device()) if(length && device() >= 0)
#pragma omp target update to(row, table[length > 2 ? 1 : 0]) nowait
#pragma omp taskwait
#pragma omp target data map(row) use_device_ptr(cursor)
#pragma omp target is_device_ptr(cursor)
    cursor[0] = 10;
#pragma omp target teams distribute parallel for firstprivate(large) num_teams(length)
    for (int i = 0; i < length; i++) table[i] += x + large[999];
#pragma omp target firstprivate(large) map(x)
    x += large[999];
#pragma omp target exit data map(from: table)
  }
  return x + 1;
}

static int factorial(int n, int launch) {
  int result = 1;
  if (launch) {
#pragma omp target map(from: result)
    result = factorial(n, 0);
    return result;
  }
  return n > 1 ? n * factorial(n - 1, 0) : 1;
}

int main(void) {
  int got = work(2, 1);
  CHECK(got == 103 && table[0] == 112 && table[3] == 106 && !MAPPED(table));
#pragma omp target map(got)
  got = work(got, 0);
  CHECK_EQ(got, 104);
  CHECK_EQ(factorial(5, 1), 120);
  return done();
}
