/* Control must not jump out of a data region. */
int main(void) {
  int a[8] = {0};
#pragma omp target data map(a)
  {
    return 1; /* error */
  }
  return 0;
}
