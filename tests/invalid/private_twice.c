/* A variable has one data-sharing attribute. */
int main(void) {
  int x = 0;
#pragma omp target private(x) firstprivate(x) /* error */
  x = 1;
  return 0;
}
