/* The static variables of device code are `declare target`, and so is what their initialisers name. */
#include "check.h"

int by_call = 1, by_table = 2, by_region = 3, by_constant = 4;

static int *called(void) {
  static int *own = &by_call;
  return own;
}

static int *listed(void) {
  static int *own = &by_table;
  return own;
}
int *(*table[])(void) = {listed};
#pragma omp declare target enter(table)

static int *const constant = &by_constant;
static int *through_constant(void) { return constant; }

static int *counter(void) {
  static int count = 5;
  return &count;
}

int main(void) {
  static int local = 6, *to_local = &local;
#pragma omp declare target enter(to_local)
  int same = 0;
#pragma omp target map(from: same)
  {
    static int *own = &by_region;
    same = called() == &by_call && table[0]() == &by_table && own == &by_region;
    same &= through_constant() == &by_constant && to_local == &local;
    by_call = by_table = by_region = by_constant = local = *counter() = 7;
  }
  CHECK(same);
  int *count = counter();
  CHECK_EQ(by_call + by_table + by_region + by_constant + *count + local, 21);
#pragma omp target update from(by_call, by_table, by_region, by_constant, local, count[0:1])
  CHECK_EQ(by_call + by_table + by_region + by_constant + *count + local, 42);
  return done();
}
