/* A list item must name storage. */
int main(void) {
  int x = 0;
#pragma omp target enter data map(to: x + 1) /* error */
  return 0;
}
