/* Pointers that turn out to be equal lose no copy on a data directive either. */
#include "check.h"

static void region(int *out, int *scratch, int *in) {
#pragma omp target data map(from: out[0:2]) map(alloc: scratch[0:2]) map(to: in[0:2])
  {
    in[1] = -1;
#pragma omp target
    for (int i = 0; i < 2; i++)
      out[i] = scratch[i] = 2 * in[i];
  }
}

static void unstructured(int *first, int *second) {
#pragma omp target enter data map(alloc: first[0:2]) map(to: second[0:2])
  second[1] = -1;
#pragma omp target
  for (int i = 0; i < 2; i++)
    first[i] = second[i] + 1;
#pragma omp target exit data map(release: second[0:2]) map(from: first[0:2])
}

static void delete_and_copy(int *gone, int *wanted) {
#pragma omp target enter data map(to: gone[0:2])
#pragma omp target enter data map(to: wanted[0:2])
#pragma omp target
  wanted[1] += 100;
#pragma omp target exit data map(delete: gone[0:2]) map(from: wanted[0:2])
}

int main(void) {
  int a[2] = {1, 2}, b[2] = {0}, c[2] = {0};

  region(b, c, a);
  CHECK(a[1] == -1 && b[1] == 4 && c[1] == 0);
  region(b, b, b);
  CHECK_EQ(b[1], 8);
  unstructured(b, b);
  CHECK_EQ(b[1], 9);
  unstructured(c, b);
  CHECK(b[1] == -1 && c[1] == 10);
  delete_and_copy(b, c);
  CHECK_EQ(c[1], 110);
  delete_and_copy(c, c);
  CHECK_EQ(c[1], 210);
  CHECK(!MAPPED(a) && !MAPPED(b) && !MAPPED(c));
  return done();
}
