/* `ompx_hold` needs a region, whose end gives the reference back. */
int main(void) {
  int a[8] = {0};
#pragma omp target enter data map(ompx_hold, to: a) /* error */
  return 0;
}
