/* attach(always) attaches a pointer though both sides were present; attach(auto) does not. */
#include "check.h"

struct Holder { int *p; };

static unsigned long device_pointer(struct Holder *holder) {
  unsigned long value = 0;
  omp_target_memcpy(&value, ON_DEVICE(holder), sizeof value, 0, 0, omp_get_initial_device(),
                    omp_get_default_device());
  return value;
}

int main(void) {
  int a[2] = {1, 2};
  struct Holder s = {a};
#pragma omp target enter data map(to: s)
#pragma omp target enter data map(to: a)
#pragma omp target data map(attach(auto), to: s.p[0:2])
  CHECK(device_pointer(&s) == (unsigned long)a);
#pragma omp target data map(attach(always), to: s.p[0:2])
  CHECK(device_pointer(&s) == (unsigned long)ON_DEVICE(a));
#pragma omp target exit data map(from: s, a)
  CHECK(s.p == a && !MAPPED(&s) && !MAPPED(a));
  return done();
}
