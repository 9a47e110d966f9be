/* A list item must name a member that its struct has. */
struct Vector { int n; double *v; };

int main(void) {
  struct Vector x = {0};
#pragma omp target enter data map(to: x.length) /* error */
  return 0;
}
