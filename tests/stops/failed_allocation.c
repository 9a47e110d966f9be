/* When there is no memory for a run-time list, nothing is written through the null pointer. */
#include <stdlib.h>
#include <sys/resource.h>
#include "stop.h"

enum { ROWS = 4000000 };
typedef struct { char *text; } Row;
#pragma omp declare mapper(Row r) map(r, r.text[0:1]) /* stops: r.text[0:1] of rows[i] | memory */

int main(void) {
  Row *rows = malloc(ROWS * sizeof(Row));
  char *letters = calloc(ROWS, 1);
  for (int i = 0; i < ROWS; i++)
    rows[i].text = &letters[i];
  before();

  struct rlimit nothing_more = {1, 1};
  setrlimit(RLIMIT_AS, &nothing_more);
#pragma omp target enter data map(to: rows[0:ROWS])
  return after();
}
