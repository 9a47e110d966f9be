/* A member cannot be selected from a section of several elements. */
struct Vector { int n; double *v; };

int main(void) {
  struct Vector xs[4];
#pragma omp target enter data map(to: xs[0:4].n) /* error */
  return 0;
}
