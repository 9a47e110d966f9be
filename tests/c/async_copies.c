/* The asynchronous routines have finished by the time that a dependent construct runs. */
#include <omp.h>

int main(void) {
  int value = 21, *remote = omp_target_alloc(sizeof value, 0);
  omp_depend_t after;
#pragma omp depobj(after) depend(inout: value)
  omp_target_memcpy_async(remote, &value, sizeof value, 0, 0, 0, omp_initial_device, 1, &after);
#pragma omp target is_device_ptr(remote) depend(in: value)
  *remote *= 2;
  omp_target_memcpy_async(&value, remote, sizeof value, 0, 0, omp_initial_device, 0, 0, 0);
#pragma omp taskwait
  omp_target_free(remote, 0);
  return value != 42;
}
