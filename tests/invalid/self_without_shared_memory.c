/* Without shared memory the runtime cannot make storage its own device copy. */
int main(void) {
  int a[8] = {0};
#pragma omp target map(self, tofrom: a) /* error */
  a[0] = 1;
  return 0;
}
