/* The routines that describe a team agree with each other, on one thread and on a grid. */
#include "check.h"

int (*table[])(void) = {omp_get_thread_num, omp_get_num_threads, omp_is_initial_device};
#pragma omp declare target enter(table)

static int is_consistent(void) {
  int level = omp_get_level(), threads = table[1]();
  int (*volatile size)(int) = omp_get_team_size;
  return size(level) == threads && omp_get_ancestor_thread_num(level) == table[0]() &&
         size(0) == 1 && omp_get_ancestor_thread_num(0) == 0 && size(-1) == -1 &&
         size(level + 1) == -1 && omp_get_ancestor_thread_num(level + 1) == -1 &&
         omp_in_parallel() == (threads > 1) && omp_get_active_level() == (threads > 1) &&
         threads <= omp_get_thread_limit() && !table[2]() && !omp_in_final();
}

int main(void) {
  int right = 0;
#pragma omp target map(right)
  {
    right += is_consistent() && omp_get_level() == 0;
#pragma omp parallel num_threads(1)
    right += omp_get_level() == 1 && omp_get_team_size(1) == 1 && !omp_in_parallel();
    right += omp_get_level() == 0;
  }
  CHECK_EQ(right, 3);

  right = 0;
#pragma omp target parallel for num_threads(4) reduction(+: right)
  for (int i = 0; i < 8; i++) {
    int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    right += is_consistent() && omp_get_level() == 1 && thread == table[0]();
#pragma omp parallel num_threads(1)
    right += omp_get_level() == 2 && omp_get_thread_num() == 0 && omp_get_num_threads() == 1 &&
             omp_get_ancestor_thread_num(1) == thread && omp_get_team_size(1) == threads;
  }
  CHECK_EQ(right, 16);
  return done();
}
