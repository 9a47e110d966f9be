/* A list item must be declared. */
int main(void) {
#pragma omp target enter data map(to: nowhere) /* error */
  return 0;
}
