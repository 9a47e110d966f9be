/* Enter data copies nothing back, so its map type cannot be `delete` or `release`. */
int main(void) {
  int a[8] = {0};
#pragma omp target enter data map(delete: a) /* error */
  return 0;
}
