/* Host-side checks. A case ends with `return done();`. */
#include <omp.h>
#include <stdio.h>

static int failures;

static void check_eq(double got, double want, const char *what, int line) {
  if (got != want) {
    printf("line %d: %s is %.17g, want %.17g\n", line, what, got, want);
    failures++;
  }
}

#define CHECK_EQ(got, want) check_eq((got), (want), #got, __LINE__)
#define CHECK(cond) check_eq(!!(cond), 1, #cond, __LINE__)
#define MAPPED(ptr) (omp_target_is_present((ptr), omp_get_default_device()) != 0)
#define ON_DEVICE(ptr) omp_get_mapped_ptr((ptr), omp_get_default_device())

static int done(void) {
  if (failures == 0)
    printf("ok\n");
  return failures != 0;
}
