/* A directive has at most one device clause. */
int main(void) {
  int a[8] = {0};
#pragma omp target map(a) device(0) device(1) /* error */
  a[0] = 1;
  return 0;
}
