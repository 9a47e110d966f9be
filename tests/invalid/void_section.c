/* The elements of a section must have a size. */
int main(void) {
  void *p = 0;
#pragma omp target enter data map(to: p[0:8]) /* error */
  return 0;
}
