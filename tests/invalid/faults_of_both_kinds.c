/* What minicc finds in a directive hides nothing that the library finds, and causes nothing more. */
struct Flags { unsigned ready : 1; int *rows[2]; };

int main(void) {
  struct Flags s;
  int a[4] = {0}, b[4] = {0}, c[4] = {0}, d[4] = {0};
#pragma omp target defaultmap(none) map(to: a[3:2]) /* error */ \
    map(to: missing) /* error */ \
    map(to: b[0:1.5]) /* error */ \
    map(sometimes, /* error */ \
        to: s.ready) /* error */ \
    map(iterator(i = 0:count), /* error */ \
        to: s.rows[i][0:1], \
        s.rows[i][0:-1]) /* error */ \
    firstprivate(absent, /* error */ \
        c, \
        d[0]) /* error */ \
    device(-7) /* error */ \
    if(unknown) /* error */
  b[0] = c[0];
  return 0;
}
