/* The items of a mapper are checked where it is declared, even if nothing uses it. */
struct Vector { int n; double *v; };
#pragma omp declare mapper(struct Vector x) map(x, x.v[0:-1]) /* error */

int main(void) {
  return 0;
}
