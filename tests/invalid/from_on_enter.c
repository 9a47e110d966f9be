/* The map type on enter data must be to or alloc (OpenMP 5.2). */
int main(void) {
  int a[8] = {0};
#pragma omp target enter data map(from: a) /* error */
  return 0;
}
