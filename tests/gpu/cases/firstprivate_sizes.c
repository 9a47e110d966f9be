/* Firstprivate aggregates arrive whole. libomptarget packs those of up to 1,024 bytes into a buffer
   that it can free while the AMDGPU plugin's copy from it is still queued. */
#include "../../cases/check.h"

#define CHECK_SIZE(size) { \
    struct { unsigned char bytes[size]; } first, second; \
    int wrong = 0; \
    for (int i = 0; i < size; i++) first.bytes[i] = i % 251, second.bytes[i] = i % 241; \
    _Pragma("omp target firstprivate(first, second) map(tofrom: wrong)") \
    for (int i = 0; i < size; i++) wrong += first.bytes[i] != i % 251 || second.bytes[i] != i % 241; \
    CHECK_EQ(wrong, 0); \
  }

int main(void) {
  CHECK_SIZE(9)
  CHECK_SIZE(24)
  CHECK_SIZE(512)
  CHECK_SIZE(1023)
  CHECK_SIZE(1024)
  CHECK_SIZE(1025)
  return done();
}
