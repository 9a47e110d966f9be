/* The directives of every program here. Either compiler builds it, with NAME as `ours` or `other`. */
#include "half.h"
#include <omp.h>

/* Clang registers no static variable, so each half has a name of its own for this one. */
#define JOIN(a, b) a##b
#define COUNTER_OF(name) JOIN(name, _counter)
#define counter COUNTER_OF(NAME)

int counter = 40;
#pragma omp declare target(counter)

static void enter(double *cells) {
#pragma omp target enter data map(to: cells[0:8])
}

static void increment(double *cells) {
#pragma omp target map(tofrom: cells[0:8])
  cells[0] += 1;
}

static void leave(double *cells) {
#pragma omp target exit data map(from: cells[0:8])
}

static int is_present(const void *address) { return omp_target_is_present(address, 0); }

static int count(void) {
  int result;
#pragma omp target map(from: result)
  result = ++counter;
  REQUIRE(counter == 40);
  return result;
}

const Half NAME = {enter, increment, leave, is_present, count, &counter};
