/* Sections of one pointer must not overlap in part either. */
int main(void) {
  int a[8] = {0};
  int *p = a;
#pragma omp target enter data map(to: p[2:4], p[0:3]) /* error */
  return 0;
}
