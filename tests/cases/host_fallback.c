/* On the host device, or with a false `if`, a region works on the original storage,
   except for what is private, and data directives do nothing. */
#include "check.h"

typedef struct { int n; int *items; } List;
#pragma omp declare mapper(List l) map(l, l.items[0:l.n])

static void run(int device, int wanted, int on_host) {
  int items[2] = {1, 2}, kept[2] = {5, 6}, scalar = 7, scratch = 8, was_host = -1, *p = items;
  List lists[1] = {{2, items}};
  unsigned long address = 0;

#pragma omp target enter data map(to: lists) device(device) if(wanted)
#pragma omp target map(to: lists) firstprivate(kept) private(scratch) map(from: was_host, address) \
    device(device) if(target: wanted)
  {
    scratch = scalar++ + kept[1]++;
    lists[0].items[1] = scratch;
    address = (unsigned long)p++;
    was_host = omp_is_initial_device();
  }
  CHECK_EQ(was_host, on_host);
  CHECK_EQ(address == (unsigned long)items, on_host);
  CHECK_EQ(items[1], on_host ? 13 : 2);
  CHECK(scalar == 7 && scratch == 8 && kept[1] == 6 && p == items);

#pragma omp target data use_device_ptr(p) device(device) if(wanted)
  CHECK_EQ(p == items, on_host);
#pragma omp target update from(lists) device(device) if(wanted)
#pragma omp target exit data map(release: lists) device(device) if(wanted)
  CHECK(items[1] == 13 && !MAPPED(items));
}

int main(void) {
  run(omp_get_default_device(), 1, 0);
  run(omp_get_default_device(), 0, 1);
  run(omp_get_initial_device(), 1, 1);
  return done();
}
