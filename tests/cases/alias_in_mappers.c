/* Elements of a deep copy may share a pointee, or read what another one writes. */
#include "check.h"

typedef struct { int *in, *out; } Step;
#pragma omp declare mapper(Step s) map(to: s, s.in[0:1]) map(from: s.out[0:1])

typedef struct { int id; int *table; } User;
#pragma omp declare mapper(User u) map(u, u.table[0:2])

static void pipeline(void) {
  int x = 1, y = 0, z = 5;
  Step steps[3] = {{&x, &y}, {&z, &z}, {&y, &x}};
#pragma omp target map(tofrom: steps)
  for (int i = 0; i < 3; i++)
    *steps[i].out = *steps[i].in + 10;
  CHECK(x == 21 && y == 11 && z == 15);
  CHECK(!MAPPED(&x) && !MAPPED(&y) && !MAPPED(&z));
}

static void shared_table(void) {
  int table[2] = {0, 100};
  User users[4] = {{1, table}, {2, table}, {3, table}, {4, table}};
#pragma omp target enter data map(to: users)
  table[1] = 0;
#pragma omp target
  for (int i = 0; i < 4; i++)
    users[i].table[1] += users[i].id;

  /* One directive took one reference, however many elements named the table. */
#pragma omp target exit data map(from: table)
  CHECK(table[1] == 110 && !MAPPED(table));
#pragma omp target exit data map(release: users)
  CHECK(!MAPPED(users));
}

static void shared_table_outlives_users(void) {
  int table[2] = {0, 100};
  User users[3] = {{1, table}, {2, table}, {3, table}};
#pragma omp target enter data map(to: table)
#pragma omp target enter data map(to: table)
#pragma omp target enter data map(to: users[0:1])
#pragma omp target exit data map(release: users[0:1])
#pragma omp target exit data map(release: users)
  CHECK(MAPPED(table));
#pragma omp target exit data map(release: table)
  CHECK(!MAPPED(table));
}

int main(void) {
  pipeline();
  shared_table();
  shared_table_outlives_users();
  return done();
}
