/* Each item of an update moves if it is present, whatever becomes of its neighbours. */
#include "check.h"

struct Triple { int a, b, c; };
#pragma omp declare mapper(pair: struct Triple t) map(t.a, t.b)

static void one_member_present(void) {
  struct Triple t = {1, 2, 3};
#pragma omp target data map(to: t.b)
  {
    t.a = t.b = t.c = 9;
#pragma omp target update from(t.a, t.b, t.c)
    CHECK(t.a == 9 && t.b == 2 && t.c == 9);
    t.b = 5;
#pragma omp target update to(mapper(pair): t)
    t.b = 0;
#pragma omp target update from(t.b)
    CHECK_EQ(t.b, 5);
  }
}

static void neighbouring_blocks(void) {
  int a[6] = {0, 1, 2, 3, 4, 5};
#pragma omp target enter data map(to: a[0:3])
#pragma omp target enter data map(to: a[3:3])
  for (int i = 0; i < 6; i++)
    a[i] = -1;
#pragma omp target update from(a[1:2], a[3:2])
  for (int i = 0; i < 6; i++)
    CHECK_EQ(a[i], i >= 1 && i <= 4 ? i : -1);
#pragma omp target exit data map(release: a[0:3], a[3:3])
  CHECK(!MAPPED(&a[0]) && !MAPPED(&a[3]));
}

static void elements_mapped_one_by_one(void) {
  struct Triple ts[4] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}};
  for (int i = 0; i < 4; i++) {
#pragma omp target enter data map(to: ts[i])
    ts[i].a = ts[i].b = ts[i].c = 0;
  }
#pragma omp target update from(mapper(pair), iterator(int i = 0:4): ts[i])
  for (int i = 0; i < 4; i++) {
    CHECK(ts[i].a == 3 * i + 1 && ts[i].b == 3 * i + 2 && ts[i].c == 0);
#pragma omp target exit data map(release: ts[i])
  }
}

int main(void) {
  one_member_present();
  neighbouring_blocks();
  elements_mapped_one_by_one();
  return done();
}
