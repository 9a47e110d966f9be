/* The stride of a section must be positive. */
int main(void) {
  int a[8] = {0};
#pragma omp target update to(a[0:4:0]) /* error */
  return 0;
}
