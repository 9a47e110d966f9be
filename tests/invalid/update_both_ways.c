/* A list item may appear in a to or a from clause of an update, not in both. */
int main(void) {
  int a[8] = {0};
#pragma omp target update to(a) from(a) /* error */
  return 0;
}
