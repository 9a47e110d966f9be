/* A kernel that calls through the host's pointer to an `indirect` function runs its own version. */
#include <omp.h>

static int apply(int (*function)(void)) {
  int result;
#pragma omp target map(from: result)
  result = function();
  return result;
}

static int where(void) { return omp_is_initial_device() ? 1 : 2; }
#pragma omp declare target enter(where) indirect

int main(void) {
  int (*function)(void) = where;
  return !(function() == 1 && apply(function) == 2);
}
