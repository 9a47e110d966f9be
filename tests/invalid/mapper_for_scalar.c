/* A mapper is declared for a struct or a union. */
#pragma omp declare mapper(int x) map(x) /* error */

int main(void) {
  return 0;
}
