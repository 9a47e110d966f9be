/* Prints where a region with no `device` clause runs. */
#include <omp.h>
#include <stdio.h>

int main(void) {
  int on_host, device = omp_get_default_device();
#pragma omp target map(from: on_host)
  on_host = omp_is_initial_device();
  if (on_host) puts("the host");
  else printf("%d of %d: %s\n", device, omp_get_num_devices(), omp_get_uid_from_device(device));
  return 0;
}
