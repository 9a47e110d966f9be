/* OpenMP allows an iterator that is a pointer; minicc says what to write instead. */
int main(void) {
  int a[6] = {0};
#pragma omp target update from(iterator(int *p = a:a + 6:2): p[0:1]) /* error */
  return 0;
}
