/* The size of a section must fit in an address. */
int main(void) {
  double *p = 0;
#pragma omp target enter data map(alloc: p[0:0x4000000000000000]) /* error */
  return 0;
}
