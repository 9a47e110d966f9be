/* Target data needs a map, use_device_ptr or use_device_addr clause. */
int main(void) {
  int a[8] = {0};
#pragma omp target data if(1) /* error */
  a[0] = 1;
  return 0;
}
