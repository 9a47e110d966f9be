/* An iterator with constant bounds must keep its items inside their arrays. */
int main(int count, char **words) {
  int a[4], grid[2][3];
#pragma omp target update to(iterator(i = 0:5:3): a[i]) to(iterator(i = 9:9): a[i])
#pragma omp target update to(iterator(i = 0:5, j = 0:count): a[i])
#pragma omp target update to(iterator(i = 0:5): a[i]) /* error */ \
    to(iterator(i = 3:-2:-1): a[i]) /* error */ \
    to(iterator(i = 0:2, j = 0:3): grid[i][j:2]) /* error */
  return 0;
}
