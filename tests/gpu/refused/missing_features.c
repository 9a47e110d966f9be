int main(void) {
  int n = 3;
  long double wide = 1;
#pragma omp target map(tofrom: n)
  {
    int scratch[n];
    n = scratch[0] = 2;
  }
#pragma omp target map(tofrom: wide)
  wide += 1;
  return 0;
}
