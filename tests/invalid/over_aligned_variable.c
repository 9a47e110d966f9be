/* A variable's own alignment counts as its type's does, and the host plugin gives 16 bytes. */
typedef int Line[16] __attribute__((aligned(64)));

int main(void) {
  _Alignas(64) double mapped[] = {1, 2};
  Line named = {0};
  char copied[8] __attribute__((aligned(32))) = {0}, implicit[8] __attribute__((aligned(32))) = {0};
#pragma omp target map(mapped) /* error */ \
    map(to: named[0:4]) /* error */ \
    firstprivate(copied) /* error */
  mapped[0] = named[0] + copied[0] +
              implicit[0]; /* error */
  return 0;
}
