/* One directive changes a reference count once, however many items name the storage. */
#include "check.h"

struct Pair { int a, b; };

static void enter_both(int *p, int *q) {
#pragma omp target enter data map(to: p[0:2], q[0:2])
}

static void release_both(int *p, int *q) {
#pragma omp target exit data map(release: p[0:2], q[0:2])
}

int main(void) {
  int a[2] = {1, 2};
  struct Pair s = {3, 4};

#pragma omp target enter data map(to: a) map(alloc: a[0:2])
#pragma omp target exit data map(release: a)
  CHECK(!MAPPED(a));

  enter_both(a, a);
#pragma omp target
  a[1] = 20;
#pragma omp target exit data map(from: a)
  CHECK(a[1] == 20 && !MAPPED(a));

#pragma omp target enter data map(to: a)
#pragma omp target enter data map(to: a)
  release_both(a, a);
  CHECK(MAPPED(a));
  release_both(a, a);
  CHECK(!MAPPED(a));

#pragma omp target enter data map(to: s.b, s, s.a)
#pragma omp target
  s.a = 30;
#pragma omp target exit data map(from: s)
  CHECK(s.a == 30 && !MAPPED(&s));

#pragma omp target enter data map(to: s)
#pragma omp target enter data map(to: s)
#pragma omp target
  s.b = 40;
#pragma omp target exit data map(from: s.a, s.b)
  CHECK(s.b == 4 && MAPPED(&s));
#pragma omp target exit data map(from: s.b) map(release: s.a)
  CHECK(s.b == 40 && !MAPPED(&s));
  return done();
}
