/* Every bad item of a directive is reported at once. */
struct Status { int code; unsigned ready : 1; char *log; };

int main(void) {
  struct Status s;
  int a[8] = {0};
#pragma omp target enter data map(to: s.code) \
    map(to: s.ready) /* error */ \
    map(to: a[6:4]) /* error */ \
    map(to: s.log[0:-1]) /* error */
  return 0;
}
