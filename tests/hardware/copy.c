/* One large `target update` of pageable memory. */
#include "copy.h"

static void copy(int is_back) {
#pragma omp target update to(words[0:count]) if(!is_back)
#pragma omp target update from(words[0:count]) if(is_back)
}

static void setup(void) {
  choose_count();
  words = malloc(bytes());
  fill();
#pragma omp target enter data map(alloc : words[0:count])
  if (BACK) copy(0), erase();
}
static void step(void) { copy(BACK); }
static int check(long steps) {
  /* Without a region, a program would have no image, and so no device. */
  long last = 0, *all = words, n = count;
#pragma omp target map(from : last)
  last = all[n - 1];
  if (!BACK) erase(), copy(1);
  return last == count - 1 && is_filled();
}
#include "../workloads/workload.h"
