/* A copy back, an `always` copy and an update leave unlisted members alone,
   however small they are and even when both neighbours move. */
#include "check.h"

struct Record { int a; char kept; char b; short also_kept; int c; double d; };

static void copy_back(void) {
  struct Record r = {1, 2, 3, 4, 5, 6};
#pragma omp target data map(tofrom: r.a, r.b, r.c, r.d)
  {
    r.kept = 20;
    r.also_kept = 40;
#pragma omp target map(alloc: r.a, r.b, r.c, r.d)
    r.d = ++r.a + ++r.b + ++r.c;
  }
  CHECK(r.a == 2 && r.b == 4 && r.c == 6 && r.d == 12);
  CHECK(r.kept == 20 && r.also_kept == 40);
}

static void copy_in_to_present_storage(void) {
  struct Record r = {1, 2, 3, 4, 5, 6};
#pragma omp target enter data map(to: r)
  r.a = r.kept = r.b = r.also_kept = r.c = 50;
#pragma omp target enter data map(always, to: r.a, r.b, r.c)
#pragma omp target update from(r)
  CHECK(r.a == 50 && r.kept == 2 && r.b == 50 && r.also_kept == 4 && r.c == 50);

  r.a = r.kept = r.b = r.also_kept = r.c = 60;
#pragma omp target update to(r.a, r.b, r.c)
#pragma omp target update from(r)
  CHECK(r.a == 60 && r.kept == 2 && r.b == 60 && r.also_kept == 4 && r.c == 60);

  r.a = r.kept = r.b = r.also_kept = r.c = 70;
#pragma omp target enter data map(to: r.a, r.b, r.c)
#pragma omp target update from(present: r.a, r.b, r.c)
  CHECK(r.a == 60 && r.kept == 70 && r.b == 60 && r.also_kept == 70 && r.c == 60);
#pragma omp target exit data map(delete: r)
}

static void input_between_outputs(void) {
  struct Record r = {1, 2, 3, 4, 5, 6};
#pragma omp target map(from: r.a, r.b) map(to: r.kept) map(alloc: r.also_kept) map(tofrom: r.c)
  {
    r.also_kept = r.kept++;
    r.a = r.b = r.also_kept + r.c++;
  }
  CHECK(r.a == 7 && r.kept == 2 && r.b == 7 && r.also_kept == 4 && r.c == 6 && r.d == 6);
}

int main(void) {
  copy_back();
  copy_in_to_present_storage();
  input_between_outputs();
  return done();
}
