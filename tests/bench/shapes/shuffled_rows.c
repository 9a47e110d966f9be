/* As rows.c, with the pointees in no order of address. */
#include <stdlib.h>
#define AFTER_BUILDING shuffle
static void shuffle(void);
#include "rows.c"

static void shuffle(void) {
  for (long i = count - 1; i > 0; i--) {
    long other = rand() % (i + 1), *values = rows[i].values;
    rows[i].values = rows[other].values, rows[other].values = values;
  }
}
