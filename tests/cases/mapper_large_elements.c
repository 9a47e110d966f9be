/* Elements too large to copy whole get the members that their mapper lists, and only when due. */
#include "check.h"

enum { N = 3 };

typedef struct { int n; int cells[600]; } Buffer;
#pragma omp declare mapper(Buffer b) map(b.n, b.cells[0:b.n])

static void run_time_lengths(void) {
  static Buffer buffers[N];
  for (int i = 0; i < N; i++)
    buffers[i].n = 400 + i, buffers[i].cells[399 + i] = 70 + i;
#pragma omp target map(tofrom: buffers)
  for (int i = 0; i < N; i++)
    buffers[i].cells[399 + i] += 100;
  for (int i = 0; i < N; i++)
    CHECK(buffers[i].cells[399 + i] == 170 + i && !MAPPED(&buffers[i]));
}

typedef struct { int n; struct { int value; char *label; } slots[100]; } Table;
#pragma omp declare mapper(Table t) map(t.n, t.slots[0:t.n])

static void already_present(void) {
  static Table tables[N];
  int seen = 0;
  tables[1].n = 2, tables[1].slots[1].value = 5;
#pragma omp target data map(to: tables)
  {
    tables[1].slots[1].value = 6;
#pragma omp target map(to: tables) map(from: seen)
    seen = tables[1].slots[1].value;
    CHECK_EQ(seen, 5);
#pragma omp target map(always, to: tables) map(from: seen)
    seen = tables[1].slots[1].value;
    CHECK_EQ(seen, 6);
  }
  CHECK(!MAPPED(tables));
}

typedef struct { long key; int *value; char scratch[2000]; } Record;
#pragma omp declare mapper(Record r) map(to: r.key, r.value, r.value[0:1]) map(alloc: r.scratch)

static void member_beside_an_attached_pointer(void) {
  static Record records[N];
  int values[N][4] = {{1}, {2}, {3}};
  long sum = 0;
  for (int i = 0; i < N; i++)
    records[i].key = 1000 * (i + 1), records[i].value = values[i];
#pragma omp target map(to: records) map(tofrom: sum)
  for (int i = 0; i < N; i++)
    sum += records[i].key + (*records[i].value)++;
  CHECK(sum == 6006 && values[2][0] == 3);
  CHECK(!MAPPED(records) && !MAPPED(values[2]));
}

int main(void) {
  run_time_lengths();
  already_present();
  member_beside_an_attached_pointer();
  return done();
}
