/* The last element of a strided section must lie inside its array. */
int main(void) {
  int a[8] = {0};
#pragma omp target update to(a[1:4:3]) /* error */
  return 0;
}
