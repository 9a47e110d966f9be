/* A member of a union must not appear in a map clause. */
union Value { int whole; double real; };

int main(void) {
  union Value v = {0};
#pragma omp target map(tofrom: v.whole) /* error */
  v.whole = 1;
  return 0;
}
