/* Sections of one directive must not overlap in part. */
int main(void) {
  int a[8] = {0};
#pragma omp target map(to: a[0:5]) map(from: a[3:5]) /* error */
  a[3] = 1;
  return 0;
}
