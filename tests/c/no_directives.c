/* A program that only calls the runtime still has devices. */
#include "../cases/check.h"

int main(void) {
  int sent = 7, received = 0, host = omp_get_initial_device();
  CHECK(omp_get_num_devices() > 0);
  void *cell = omp_target_alloc(sizeof sent, 0);
  CHECK(omp_target_memcpy(cell, &sent, sizeof sent, 0, 0, 0, host) == 0);
  CHECK(omp_target_memcpy(&received, cell, sizeof sent, 0, 0, host, 0) == 0 && received == 7);
  omp_target_free(cell, 0);
  return done();
}
