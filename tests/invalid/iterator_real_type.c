/* An iterator has an integer or pointer type. */
int main(void) {
  int *rows[4] = {0};
#pragma omp target enter data map(iterator(double i = 0:4), to: rows[0][0:1]) /* error */
  return 0;
}
