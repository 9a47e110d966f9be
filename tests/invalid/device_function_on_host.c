/* Host code cannot use a function that exists only on the device. Device code can. */
int listed(void) { return 1; }
#pragma omp declare target enter(listed) device_type(nohost)
#pragma omp begin declare target device_type(nohost)
int enclosed(void) { return listed(); }
#pragma omp end declare target

static int for_kernels(void) { return enclosed(); }

int main(void) {
  int x = sizeof(for_kernels());
#pragma omp target map(x)
  x = listed() + for_kernels();
  x += listed(); /* error */
  return enclosed(); /* error */
}
