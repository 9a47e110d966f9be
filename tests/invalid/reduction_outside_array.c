/* A reduction's section must lie in its array, even when it is not what gets mapped. */
int main(void) {
  int a[4] = {0};
#pragma omp target teams distribute parallel for map(a) reduction(+: a[2:5]) /* error */
  for (int i = 0; i < 4; i++) a[2]++;
  return 0;
}
