/* The map type in a mapper must be to, from, tofrom or alloc. */
struct Vector { int n; double *v; };
#pragma omp declare mapper(struct Vector x) map(x) map(delete: x.v[0:x.n]) /* error */

int main(void) {
  return 0;
}
