/* The bounds of a section are integers. */
int main(void) {
  int a[8] = {0};
#pragma omp target enter data map(to: a[0:2.5]) /* error */
  return 0;
}
