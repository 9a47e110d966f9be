/* The mapped members of a struct share one reference count, whichever of them a directive names. */
#include "check.h"

struct State { int a, b, c; double d; };

static void subsets(void) {
  struct State s = {1, 2, 3, 4};
#pragma omp target enter data map(to: s.a, s.b, s.d)
  s.a = s.b = -1;
#pragma omp target map(tofrom: s.b)
  s.b *= 10;
#pragma omp target map(tofrom: s.a) map(to: s.d)
  s.a += s.d;
  CHECK(s.a == -1 && s.b == -1 && MAPPED(&s.a));
#pragma omp target exit data map(from: s.d, s.a, s.b)
  CHECK(s.a == 5 && s.b == 20 && !MAPPED(&s.a) && !MAPPED(&s.d));
}

static void members_of_a_mapped_whole(void) {
  struct State s = {1, 2, 3, 4};
#pragma omp target data map(tofrom: s)
  {
    s.a = s.c = -1;
#pragma omp target data map(to: s.a) map(from: s.c)
    {
#pragma omp target map(tofrom: s.a, s.c)
      s.c += s.a;
    }
    CHECK(s.a == -1 && s.c == -1);
  }
  CHECK(s.a == 1 && s.c == 4 && !MAPPED(&s));
}

static void delete_members(void) {
  struct State s = {1, 2, 3, 4};
  for (int i = 0; i < 3; i++) {
#pragma omp target enter data map(to: s.a, s.c)
  }
#pragma omp target map(alloc: s.a, s.c)
  s.a = s.c = 9;
#pragma omp target exit data map(always, from: s.a) map(delete: s.c)
  CHECK(s.a == 9 && s.c == 3 && !MAPPED(&s.c));
}

int main(void) {
  subsets();
  members_of_a_mapped_whole();
  delete_members();
  return done();
}
