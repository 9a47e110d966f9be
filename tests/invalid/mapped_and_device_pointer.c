/* A variable in is_device_ptr must not be mapped too. */
int main(void) {
  int *p = 0;
#pragma omp target is_device_ptr(p) map(to: p) /* error */
  p[0] = 1;
  return 0;
}
