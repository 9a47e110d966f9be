/* A subscript in a list item must lie inside its array. */
int main(void) {
  int a[8] = {0};
#pragma omp target enter data map(to: a[8]) /* error */
  return 0;
}
