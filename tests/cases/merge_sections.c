/* Sections of one array that were mapped apart stay apart, and an empty section
   of a member adds nothing to the storage of its struct. */
#include "check.h"

struct Buffer { int head[4]; int used; int tail[64]; };

static void two_blocks(void) {
  int a[10] = {0};
#pragma omp target enter data map(to: a[0:2])
#pragma omp target enter data map(to: a[6:3])
#pragma omp target enter data map(to: a[0:2], a[6:3])
  CHECK(!MAPPED(&a[2]) && !MAPPED(&a[5]));
#pragma omp target map(alloc: a[0:2])
  a[1] = 1;
#pragma omp target map(alloc: a[6:3])
  a[8] = 8;
#pragma omp target exit data map(from: a[6:3], a[0:2])
  CHECK(MAPPED(&a[0]) && MAPPED(&a[6]) && a[1] == 0 && a[8] == 0);
#pragma omp target exit data map(from: a[0:2], a[6:3])
  CHECK(!MAPPED(&a[0]) && !MAPPED(&a[6]) && a[1] == 1 && a[8] == 8);
}

static void empty_member_section(int start, int none) {
  struct Buffer b = {{0}, 7, {0}};
#pragma omp target enter data map(to: b.used)
#pragma omp target map(tofrom: b.head[0:none], b.used, b.tail[start:none])
  b.used++;
  CHECK(b.used == 7 && !MAPPED(&b.tail[0]) && !MAPPED(&b.head[0]));
#pragma omp target exit data map(from: b.used, b.tail[start:none])
  CHECK(b.used == 8 && !MAPPED(&b.used));
}

static void run_time_member_sections(int skip, int n) {
  struct Buffer b = {{1, 2, 3, 4}, 5, {6, 7, 8, 9}};
#pragma omp target data map(tofrom: b.tail[skip:n], b.head[skip:4 - skip])
  {
    CHECK_EQ(MAPPED(&b.head[0]), skip == 0);
    CHECK(!MAPPED(&b.tail[skip + n]));
    b.used = b.tail[skip + n] = -1;
#pragma omp target map(alloc: b.tail[skip:n], b.head[skip:4 - skip])
    b.tail[skip + n - 1] += b.head[skip];
  }
  CHECK_EQ(b.tail[skip + n - 1], 6 + skip + n - 1 + 1 + skip);
  CHECK(b.used == -1 && b.tail[skip + n] == -1);
}

int main(void) {
  two_blocks();
  empty_member_section(60, 0);
  run_time_member_sections(0, 3);
  run_time_member_sections(2, 1);
  return done();
}
