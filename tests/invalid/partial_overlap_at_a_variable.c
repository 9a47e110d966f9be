/* Bounds that differ by a constant overlap whatever the variable's value. */
void enter(int i, unsigned long n, double *p, double *q) {
  int a[100];
#pragma omp target enter data map(to: a[i:4], p[n - 1:2], q[(i):4]) \
    map(to: a[i + 2:4]) /* error */ \
    map(to: p[n:2]) /* error */ \
    map(to: q[1 + i + 2:4]) /* error */
}

int main(void) { return 0; }
