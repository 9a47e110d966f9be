/* Code knows which device it runs on. */
#include <omp.h>

static int here(void) { return omp_get_device_num(); }

int main(void) {
  for (int device = 0; device <= omp_get_num_devices(); device++) {
    int number = -1;
#pragma omp target map(from: number) device(device)
    number = here();
    if (number != device) return 1;
  }
  return 0;
}
