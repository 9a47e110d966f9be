/* A section of an array cannot start before it. */
int main(void) {
  int a[8] = {0};
#pragma omp target enter data map(to: a[-1:3]) /* error */
  return 0;
}
