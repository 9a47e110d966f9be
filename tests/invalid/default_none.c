/* Under default(none), each variable from outside needs a clause, unless it is only measured. */
int twice(int x) { return 2 * x; }

int main(void) {
  int a[4] = {0}, i, n = 4, scale = 2, sum = 0, measured, forgotten = 1, other = 1;
#pragma omp target teams distribute parallel for default(none) \
    shared(a, n) firstprivate(scale) reduction(+: sum)
  for (i = 0; i < n; i++) {
    int own = twice(a[i]) * scale + sizeof measured;
    sum += own + forgotten; /* error */
    sum += forgotten;
    sum += other; /* error */
  }
  return sum;
}
