/* A `link` variable can be mapped in part, implicitly, and again at another address. */
#include "check.h"

struct Stats { int count; long sum; int host_only; };
int table[100];
struct Stats stats;
static int bias = 1;
#pragma omp declare target link(table, stats, bias)

#pragma omp begin declare target
static void record(int i) { stats.count++, stats.sum += table[i] + bias; }
#pragma omp end declare target

int main(void) {
  static int fillers[3][10];
  for (int i = 0; i < 100; i++)
    table[i] = i;

#pragma omp target map(to: table[50:10], bias) map(tofrom: stats.count, stats.sum)
  record(55);
  CHECK(stats.count == 1 && stats.sum == 56 && !MAPPED(&table[50]) && !MAPPED(&stats));

  for (int round = 0; round < 3; round++) {
#pragma omp target enter data map(to: fillers[round])
#pragma omp target enter data map(to: table[50:10])
    table[50 + round] = 0;
#pragma omp target map(alloc: table[50:10])
    {
      record(50 + round);
      bias += stats.count;
    }
#pragma omp target exit data map(release: table[50:10])
  }
  CHECK(stats.count == 4 && stats.sum == 56 + 51 + 54 + 58 && bias == 10);
  CHECK(!MAPPED(&bias) && !MAPPED(&table[50]));

  /* It is reachable even if a pointer to it made it present, in whole or in part. */
  int *alias = table;
#pragma omp target data map(tofrom: alias[0:100])
#pragma omp target
  table[1] = -1;
  CHECK(table[1] == -1 && !MAPPED(table));
#pragma omp target data map(tofrom: alias[40:2])
#pragma omp target map(to: alias[40:1])
  table[41] = alias[40];
  CHECK(table[41] == 40 && !MAPPED(&table[40]));
  return done();
}
