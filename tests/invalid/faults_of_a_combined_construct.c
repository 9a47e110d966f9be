/* The clauses that the library never sees are reported along with those that it does. */
int main(void) {
  int a[4] = {0}, sums[4] = {0};
  struct { int bins[2]; } s = {{0}};
#pragma omp target teams distribute parallel for map(s) \
    num_teams(0) /* error */ \
    map(to: a[4:1]) /* error */ \
    private(missing) /* error */ \
    shared(absent) /* error */ \
    reduction(+: s.bins[0:2]) /* error */ \
    reduction(+: sums[1:4]) /* error */
  for (int i = 0; i < 4; i++) sums[1] += a[i];
  return 0;
}
