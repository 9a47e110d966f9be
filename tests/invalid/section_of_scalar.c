/* Only an array or a pointer has sections. */
int main(void) {
  int x = 0;
#pragma omp target enter data map(to: x[0:1]) /* error */
  return 0;
}
