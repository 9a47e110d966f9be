/* Each category has at most one defaultmap clause. */
int main(void) {
  int x = 1;
#pragma omp target defaultmap(to: scalar) defaultmap(from: scalar) /* error */
  x = 2;
  return 0;
}
