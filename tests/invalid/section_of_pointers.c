/* Rows behind separate pointers are not contiguous storage; an iterator maps them. */
int main(void) {
  int *rows[4] = {0};
#pragma omp target enter data map(to: rows[0:4][0:8]) /* error */
  return 0;
}
