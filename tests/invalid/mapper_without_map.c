/* A mapper needs a map clause. */
struct Vector { int n; double *v; };
#pragma omp declare mapper(struct Vector x) /* error */

int main(void) {
  return 0;
}
