/* Prints the GPUs that can run this program, and fails if there are none. */
#include <omp.h>
#include <stdio.h>

int main(void) {
  int working = 0;
  for (int device = 0; device < omp_get_num_devices(); device++) {
#pragma omp target device(device) map(tofrom: working)
    working += !omp_is_initial_device();
#ifdef KMP_VERSION_MAJOR /* GCC 12 lacks this routine. */
    printf("device %d: %s\n", device, omp_get_uid_from_device(device));
#endif
  }
  return working == 0;
}
