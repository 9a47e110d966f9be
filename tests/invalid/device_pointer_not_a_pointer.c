/* use_device_ptr takes pointers. */
int main(void) {
  int x = 0;
#pragma omp target data map(x) use_device_ptr(x) /* error */
  x = 1;
  return 0;
}
