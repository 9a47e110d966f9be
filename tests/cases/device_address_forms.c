/* Device addresses of sections, scalars and storage that the same directive maps. */
#include "check.h"

struct Pair { int a, b; };
typedef struct { int n; int *items; } List;
#pragma omp declare mapper(List l) map(l, l.items[0:l.n])

static void on_the_mapping_directive(void) {
  int a[6] = {0}, b[4] = {0}, x = 1, *p = b, *host_a = a, *host_x = &x;
  struct Pair s = {2, 3}, *host_s = &s;
#pragma omp target data use_device_addr(x, a[2:3], s) use_device_ptr(p) map(tofrom: a[2:3], x, s, p[1:2])
  {
    CHECK(&x == ON_DEVICE(host_x) && &a[2] == ON_DEVICE(host_a + 2) && &s == ON_DEVICE(host_s));
    CHECK(p + 1 == ON_DEVICE(b + 1));
#pragma omp target has_device_addr(x, a[2:3], s) is_device_ptr(p)
    p[2] = a[4] = s.b += ++x;
  }
  CHECK(x == 2 && a[4] == 5 && s.b == 5 && b[2] == 5 && p == b);
}

static void of_a_pointee(void) {
  int items[3] = {1, 2, 3}, *p = items, *q = items + 1;
  List lists[1] = {{3, items}};
#pragma omp target data map(tofrom: lists) use_device_ptr(q)
  {
    CHECK(q == ON_DEVICE(items + 1));
#pragma omp target data use_device_addr(p[0:3])
    {
      CHECK(&p[0] == ON_DEVICE(items));
#pragma omp target has_device_addr(p[0:3]) is_device_ptr(q)
      p[2] += *q;
    }
    CHECK(p == items && items[2] == 3);
  }
  CHECK_EQ(items[2], 5);
}

static void of_absent_storage(void) {
  int a[2] = {0}, *p = a;
#pragma omp target data use_device_ptr(p)
  CHECK(p == a);
}

static void of_allocated_storage(void) {
  int dev = omp_get_default_device(), out[2] = {0};
  int *raw = omp_target_alloc(sizeof out, dev);
#pragma omp target is_device_ptr(raw)
  raw[0] = raw[1] = 8;
  CHECK_EQ(omp_target_associate_ptr(out, raw, sizeof out, 0, dev), 0);
#pragma omp target map(tofrom: out)
  out[1]++;
  CHECK_EQ(out[1], 0);
#pragma omp target update from(out)
  CHECK(out[0] == 8 && out[1] == 9);
  omp_target_disassociate_ptr(out, dev);
  omp_target_free(raw, dev);
}

int main(void) {
  on_the_mapping_directive();
  of_a_pointee();
  of_absent_storage();
  of_allocated_storage();
  return done();
}
