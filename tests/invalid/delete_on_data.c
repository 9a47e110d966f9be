/* The map type on target data must be to, from, tofrom or alloc (OpenMP 5.2). */
int main(void) {
  int a[8] = {0};
#pragma omp target data map(delete: a) /* error */
  a[0] = 1;
  return 0;
}
