/* An update takes motion clauses, not map. */
int main(void) {
  int a[8] = {0};
#pragma omp target update map(to: a) /* error */
  return 0;
}
