// Device addresses, association, strided updates, and `declare target`.
#include "check.h"

static void device_addresses() {
  int values[20] = {}, *pointer = values, absent, *stray = &absent;
  uintptr_t seen;
#pragma omp target data map(pointer[10:5])
  {
    int *translated;
#pragma omp target data use_device_ptr(pointer)
    translated = pointer;
    CHECK_DEVICE(ADDRESS(translated + 10), values + 10);
#pragma omp target map(from : seen)
    seen = ADDRESS(pointer + 10);
    CHECK_DEVICE(seen, values + 10);
#pragma omp target is_device_ptr(translated)
    translated[11] = 3;
#pragma omp target map(from : seen)
    seen = ADDRESS(stray);
    CHECK(seen == ADDRESS(stray));
  }
  CHECK(values[11] == 3 && !MAPPED(values + 10));

#pragma omp target data map(values) use_device_addr(values)
  {
    seen = ADDRESS(values);
#pragma omp target has_device_addr(values)
    values[0] = 9;
  }
  CHECK_MOVED(seen, values);
  CHECK_EQ(values[0], 9);
}

static void association() {
  int device = omp_get_default_device(), values[4] = {1}, first;
  int *memory = (int *)omp_target_alloc(2 * sizeof values, device);
  CHECK(omp_target_associate_ptr(values, memory, sizeof values, sizeof values, device) == 0);
  CHECK(ON_DEVICE(values) == memory + 4);
#pragma omp target update to(values)
  values[0] = 2;
#pragma omp target exit data map(delete : values)
#pragma omp target map(values) map(from : first)
  first = values[0]++;
  CHECK(first == 1 && values[0] == 2);
  CHECK(omp_target_disassociate_ptr(values, device) == 0 && !MAPPED(values));
  omp_target_free(memory, device);
}

static void strided_updates() {
  int grid[6][9] = {}, sum = 0;
#pragma omp target data map(to : grid)
  {
    for (auto &row : grid)
      for (int &cell : row) cell = 1;
#pragma omp target update to(grid[0:3:2][0:2:3])
#pragma omp target map(sum)
    for (auto &row : grid)
      for (int &cell : row) sum += cell, cell = 5;
#pragma omp target update from(grid[0:2:4][0:2:2])
  }
  CHECK(sum == 6 && grid[4][2] == 5 && grid[4][1] == 1 && grid[2][0] == 1);
}

int counter = 10, linked[4], *attached;
#pragma omp declare target to(counter, attached) link(linked)
int count() { return ++counter; }
#pragma omp declare target to(count) indirect
uintptr_t find_linked() { return ADDRESS(linked); }
uintptr_t find_attached() { return ADDRESS(attached); }
#pragma omp declare target to(find_linked, find_attached)

static void declared() {
  int values[4], result;
  uintptr_t seen[2];
  attached = values;
  for (int round = 0; round < 2; round++) {
#pragma omp target data map(linked, attached[0:4])
    {
#pragma omp target map(from : seen)
      seen[0] = find_linked(), seen[1] = find_attached();
      CHECK_DEVICE(seen[0], linked);
      CHECK_DEVICE(seen[1], values);
    }
    CHECK(!MAPPED(linked) && !MAPPED(values) && MAPPED(&counter));
  }

  // The host's function would count the host's variable.
  int (*function)() = count;
#pragma omp target map(from : result)
  result = function();
  CHECK(result == 11 && counter == 10);
#pragma omp target update from(counter)
  CHECK_EQ(counter, 11);
}

static void on_the_host() {
  int is_host = 0;
#pragma omp target map(is_host) device(omp_get_initial_device())
  is_host = omp_is_initial_device();
  CHECK(is_host);
}

int main() {
  device_addresses();
  association();
  strided_updates();
  declared();
  on_the_host();
  return done();
}
