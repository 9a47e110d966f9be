/* Unusual ways to write list items and directives. */
#include <stdlib.h>
#include "../cases/check.h"

#define ROWS 3
#define TARGET(...) _Pragma(#__VA_ARGS__)
typedef struct { int n; long double weight; int *at; } Span;

int main(void) {
  int columns = 4, *flat = calloc(ROWS * columns, sizeof *flat);
#pragma omp target_data map(storage: flat[:ROWS * columns])
  {
#pragma omp target_update to(([ROWS][columns])flat)
    for (int i = 0; i < ROWS * columns; i++)
      flat[i] = i;
#pragma omp target update to((([ROWS][columns])flat)[0:ROWS][1])
    TARGET(omp target map(always from: (flat + 4)[0:ROWS]), map(always, from: *(flat + 9)))
    flat[4] = -1;
  }
  CHECK(flat[4] == -1 && flat[5] == 5 && flat[6] == 0 && flat[7] == 7 && flat[9] == 9);

  void *untyped = flat;
  Span span = {2, 0.1L, flat}, *p = &span;
  long double scale = 3;
#pragma omp target map(((int *)untyped)[0:2]) map((*p).weight) if(target: columns > 1) nowait
  ((int *)untyped)[1] = 10 * (p->weight *= scale);
#pragma omp taskwait
  CHECK(flat[1] == 3 && span.weight == 0.1L * 3);

  /* A name under sizeof is not used, so the rest of the array is not mapped. */
  int big[64] = {0}, size = 0;
#pragma omp target data map(big[0:1], size)
#pragma omp target map(always, from: size) defaultmap(none)
  size = sizeof big;
  CHECK_EQ(size, 256);

  if (size)
#pragma omp target map(size)
    for (int i = 0;; i++) {
      static int kept = 7;
      switch (i) {
      case 0:
        continue;
      }
      size = kept;
      break;
    }
  else
    size = -1;
  CHECK_EQ(size, 7);
  free(flat);
  return done();
}
