/* A word before the colon must be a modifier or a map type. */
int main(void) {
  int a[8] = {0};
#pragma omp target map(sometimes, to: a) /* error */
  a[0] = 1;
  return 0;
}
