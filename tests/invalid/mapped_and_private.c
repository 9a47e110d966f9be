/* A variable cannot be both mapped and private on one construct. */
int main(void) {
  int a[8] = {0};
#pragma omp target map(tofrom: a) firstprivate(a) /* error */
  a[0] = 1;
  return 0;
}
