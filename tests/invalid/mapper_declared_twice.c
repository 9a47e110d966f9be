/* A scope has one mapper of each name for a type. */
struct Vector { int n; double *v; };
#pragma omp declare mapper(struct Vector x) map(x)
#pragma omp declare mapper(struct Vector x) map(x, x.v[0:x.n]) /* error */

int main(void) {
  return 0;
}
