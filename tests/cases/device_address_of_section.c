/* Of several blocks in one array, `use_device_addr` and `use_device_ptr` choose the right one. */
#include "check.h"

int main(void) {
  int a[100] = {0}, *p = a, *seen, none = 0;
#pragma omp target enter data map(to: a[0:10])
#pragma omp target enter data map(to: a[50:10])
  int *low = ON_DEVICE(a), *high = ON_DEVICE(a + 50);

#pragma omp target data map(to: a[50:10], a[0:10]) use_device_addr(a[0:10])
  seen = &a[0];
  CHECK(seen == low);
#pragma omp target data map(to: a[0:10], a[50:10]) use_device_addr(a[50:10])
  seen = &a[50];
  CHECK(seen == high);
#pragma omp target data map(to: a[50:10]) use_device_addr(a[0:10])
  seen = &a[0];
  CHECK(seen == low);
#pragma omp target data map(to: p[50:10], p[0:10]) use_device_ptr(p)
  seen = p;
  CHECK(seen == low);
#pragma omp target data map(to: p[50:10]) use_device_ptr(p)
  seen = p + 50;
  CHECK(seen == high);
#pragma omp target data map(to: p[20:none], p[50:10]) use_device_ptr(p)
  seen = p + 50;
  CHECK(seen == high);
#pragma omp target data map(iterator(i = 52:54), to: p[i]) use_device_ptr(p)
  seen = p + 50;
  CHECK(seen == high);

#pragma omp target exit data map(release: a[0:10], a[50:10])
  CHECK(!MAPPED(a) && !MAPPED(a + 50));
  return done();
}
