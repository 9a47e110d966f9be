/* A modifier may appear only once in a clause. */
int main(void) {
  int a[8] = {0};
#pragma omp target map(always, always, to: a) /* error */
  a[0] = 1;
  return 0;
}
