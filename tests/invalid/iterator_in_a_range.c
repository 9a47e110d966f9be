/* The iterators of one modifier span a rectangle: none can bound another. */
int main(void) {
  int *rows[3];
#pragma omp target enter data map(iterator(i = 0:3, \
    j = 0:i + 1), /* error */ \
    to: rows[i][j:1])
  return 0;
}
