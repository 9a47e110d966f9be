// Nothing is copied, except what `close` asks for.
#include "check.h"

#pragma omp requires unified_shared_memory

int counter = 1;
#pragma omp declare target link(counter)

int main() {
  int values[4] = {1}, near[4] = {2};
  struct {
    int *far, *near;
  } holder = {values, near};
  uintptr_t seen[3];
#pragma omp target map(present, to : values) map(to : counter)
  values[0]++, counter++, seen[0] = ADDRESS(values);
  CHECK(values[0] == 2 && counter == 2 && seen[0] == ADDRESS(values));

#pragma omp target data map(close, tofrom : near, holder)
  {
#pragma omp target
    near[0]++, seen[0] = ADDRESS(near), seen[1] = ADDRESS(&holder), seen[2] = ADDRESS(holder.far);
    CHECK_DEVICE(seen[0], near);
    CHECK_DEVICE(seen[1], &holder);
    CHECK(seen[2] == ADDRESS(values) && near[0] == 2);
  }
  CHECK(near[0] == 3 && holder.far == values);
  return done();
}
