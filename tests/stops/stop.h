/* Call `before()` just ahead of the directive that must stop, and end with `return after();`. */
#include <stdio.h>

static void before(void) {
  puts("before");
  fflush(0);
}

static int after(void) {
  puts("after");
  return 0;
}

/* A value that no compiler knows while it plans. */
static long at_run_time(long value) {
  volatile long hidden = value;
  return hidden;
}
