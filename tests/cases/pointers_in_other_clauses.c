/* A variable in a data-sharing or device-address clause finds the section that the directive maps. */
#include "check.h"

static void firstprivate_base_pointer(void) {
  int a[2] = {1, 2}, *p = a, seen = 0;
#pragma omp target firstprivate(p) map(to: p[0:2]) map(from: seen)
  seen = ++p[1];
  CHECK(seen == 3 && a[1] == 2);
}

static void address_of_the_second_section(void) {
  int a[8] = {0}, *host = a;
#pragma omp target data map(to: a[0:2], a[6:2]) use_device_addr(a[6:2])
  CHECK(&a[6] == ON_DEVICE(host + 6));
  CHECK(!MAPPED(a) && !MAPPED(a + 6));
}

static void pointer_before_a_present_section(void) {
  int a[8] = {0}, *p = a, *middle = a + 4;
#pragma omp target data map(to: middle[0:2])
#pragma omp target data map(to: p[4:2]) use_device_ptr(p)
  CHECK(p + 4 == ON_DEVICE(middle));
  CHECK(!MAPPED(middle));
}

int main(void) {
  firstprivate_base_pointer();
  address_of_the_second_section();
  pointer_before_a_present_section();
  return done();
}
