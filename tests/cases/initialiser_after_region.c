/* A region has the device's one copy of a variable even if what makes it `declare target` comes
   later in the file. */
#include "check.h"

extern int depth, *gauge;
int listed, linked[2], strict;
static int read_all(void);

static void write_all(void) {
  int same = 0;
#pragma omp target map(from: same) map(linked)
  {
    depth = 5, listed = 6, linked[1] = 7;
    same = gauge == &depth && read_all() == 18;
  }
  CHECK(same);
}

/* `defaultmap(none)` would refuse any other variable. */
static void write_strict(void) {
#pragma omp target defaultmap(none)
  strict = 8;
}

int main(void) {
  write_all();
  write_strict();
  CHECK(depth == 1 && listed == 0 && strict == 0 && linked[1] == 7 && !MAPPED(linked));
#pragma omp target update from(depth, listed, strict)
  CHECK(depth == 5 && listed == 6 && strict == 8);
  return done();
}

static int read_all(void) { return *gauge + listed + linked[1]; }
#pragma omp declare target enter(gauge, listed) link(linked)
int *gauge = &depth, depth = 1;
#pragma omp begin declare target
int *watch = &strict;
#pragma omp end declare target
