/* The pointer that a mapper follows without listing it is deleted and held along with its pointee. */
#include "check.h"

typedef struct { int *items; } Handle;
#pragma omp declare mapper(Handle h) map(h.items[0:2])

int main(void) {
  int items[2] = {1, 2};
  Handle handle = {items};

#pragma omp target enter data map(to: handle)
#pragma omp target enter data map(to: handle)
#pragma omp target exit data map(delete: handle)
  CHECK(!MAPPED(items) && !MAPPED(&handle));

#pragma omp target data map(ompx_hold, tofrom: handle)
  {
#pragma omp target exit data map(delete: handle)
    CHECK(MAPPED(items) && MAPPED(&handle));
  }
  CHECK(!MAPPED(items) && !MAPPED(&handle));
  return done();
}
