// Prints where a region ran, and which device had its data.
#include "check.h"

int main() {
  int value = 0, is_host, holder = -1;
#pragma omp target data map(value)
  {
#pragma omp target map(value) map(from : is_host)
    value = 1, is_host = omp_is_initial_device();
    for (int device = 0; device < omp_get_num_devices(); device++)
      if (omp_target_is_present(&value, device)) holder = device;
    printf("host %d, holder %d, value %d", is_host, holder, value);
  }
  printf(" then %d\n", value);
}
