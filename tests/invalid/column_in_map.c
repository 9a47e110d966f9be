/* A column of a matrix is not contiguous storage. */
int main(void) {
  int grid[4][6];
#pragma omp target enter data map(to: grid[0:4][2]) /* error */
  return 0;
}
