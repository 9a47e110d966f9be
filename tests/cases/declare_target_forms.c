/* The forms of `declare target`, functions that become device functions by being
   called, and globals that start from their initialisers on the device. */
#include "check.h"

struct Config { int scale; int *table; int offset; };

#pragma omp declare target
static int primes[4] = {2, 3, 5, 7};
int *favourite = &primes[2];
struct Config config = {10, 0, 1};
#pragma omp end declare target

static long calls;
double ratio = 0.5;
#pragma omp declare target(calls)
#pragma omp declare target to(ratio)

static int host_only(void) { return 1000; }
#pragma omp declare target enter(host_only) device_type(host)

static int next_ticket(void) {
  static int ticket = 40;
  return ++ticket;
}
#pragma omp declare target enter(next_ticket) device_type(any)

static int counted(int value) { return calls++, value; }
static int scaled(int i) { return counted(config.scale) * config.table[i] + config.offset; }

int main(void) {
  int table[2] = {3, 4}, result = 0;
  primes[2] = ratio = -1;

#pragma omp target map(from: result)
  result = *favourite / ratio + next_ticket() + (favourite == &primes[2]);
  CHECK_EQ(result, 52);
  CHECK_EQ(next_ticket() + host_only(), 1041);

  config.table = table;
  config.scale = 100;
  config.offset = 2;
#pragma omp target map(to: config.table[0:2], config.scale) map(always, to: config.offset) map(from: result)
  result = scaled(1) + scaled(0);
  CHECK(result == 74 && calls == 0);

  /* The region works on the device's global; it is not firstprivate. */
#pragma omp target
  calls += 10;
#pragma omp target update from(calls, primes[2:1])
  CHECK(calls == 12 && primes[2] == 5);
#pragma omp target map(always, from: ratio)
  ratio *= 3;
  CHECK_EQ(ratio, 1.5);
  return done();
}
