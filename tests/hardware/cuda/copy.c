/* One large copy of pinned memory, which is as fast as the bus allows. */
#include "../copy.h"
#include "driver.h"

static long *on_device;

static void copy(int is_back) {
  if (is_back) copy_back(words, on_device, bytes());
  else copy_in(on_device, words, bytes());
  wait_for_gpu();
}

static void setup(void) {
  start_gpu();
  choose_count();
  words = allocate_pinned(bytes()), on_device = allocate_on_device(bytes());
  fill();
  if (BACK) copy(0), erase();
}
static void step(void) { copy(BACK); }
static int check(long steps) {
  if (!BACK) erase(), copy(1);
  return is_filled();
}
#include "../../workloads/workload.h"
