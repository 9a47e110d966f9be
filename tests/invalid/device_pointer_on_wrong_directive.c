/* use_device_ptr belongs to target data. */
int main(void) {
  int *p = 0;
#pragma omp target use_device_ptr(p) /* error */
  p = 0;
  return 0;
}
