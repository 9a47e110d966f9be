/* Only whole variables can be private. */
struct Vector { int n; double *v; };

int main(void) {
  struct Vector x = {0};
#pragma omp target firstprivate(x.n) /* error */
  x.n = 1;
  return 0;
}
