/* A named mapper must be declared for the type of the item. */
struct Vector { int n; double *v; };
struct Other { int n; };
#pragma omp declare mapper(deep: struct Vector x) map(x, x.v[0:x.n])

int main(void) {
  struct Other o = {0};
#pragma omp target enter data map(mapper(deep), to: o) /* error */
  return 0;
}
