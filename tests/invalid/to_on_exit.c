/* The map type on exit data must be from, release or delete (OpenMP 5.2). */
int main(void) {
  int a[8] = {0};
#pragma omp target exit data map(to: a) /* error */
  return 0;
}
