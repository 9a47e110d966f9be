/* Has directives after the last image is gone. With a second argument, data went with it. */
#include "half.h"

static const Half *half;
static double cells[8];

static void at_exit(void) {
  half->enter(cells);
  half->increment(cells);
  half->leave(cells);
  printf("%g\n", cells[0]);
}

int main(int count, char **arguments) {
  /* Handlers run in reverse, so this one follows the library's. */
  atexit(at_exit);
  half = half_of(load(arguments[1]));
  half->increment(cells);
  if (count > 2)
    half->enter(cells);
}
