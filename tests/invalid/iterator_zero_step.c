/* The step of an iterator must not be zero. */
int main(void) {
  int *rows[4] = {0};
#pragma omp target enter data map(iterator(int i = 0:4:0), to: rows[i][0:1]) /* error */
  return 0;
}
