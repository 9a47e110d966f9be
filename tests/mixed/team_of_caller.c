/* A region describes its own team, whatever teams, threads and tasks surround its launch. */
#include <omp.h>
#include <stdio.h>
int count_wrong(void);
#ifndef CALLER
#define WRONG(CALL)                                                                               \
  (CALL(omp_get_thread_num)() != 0) + (CALL(omp_get_num_threads)() != 1) +                        \
      (CALL(omp_get_team_num)() != 0) + (CALL(omp_get_num_teams)() != 1) +                        \
      (CALL(omp_in_parallel)() != 0) + (CALL(omp_get_level)() != 0) +                             \
      (CALL(omp_get_active_level)() != 0) + (CALL(omp_get_max_threads)() != 1) +                  \
      (CALL(omp_get_thread_limit)() != 1) + (CALL(omp_get_team_size)(1) != -1) +                  \
      (CALL(omp_get_ancestor_thread_num)(1) != -1) + (CALL(omp_in_final)() != 0) +                \
      (CALL(omp_in_explicit_task)() != 0)
#define DIRECTLY(routine) routine
#define BY_POINTER(routine) ({ __typeof__(&routine) volatile pointer = routine; pointer; })

static int in_function(void) { return WRONG(DIRECTLY) + WRONG(BY_POINTER); }

int count_wrong(void) {
  int wrong = 0, threads = omp_get_max_threads();
#pragma omp target map(wrong)
  wrong += WRONG(BY_POINTER) + in_function();
  for (int offloads = 0; offloads < 2; offloads++) {
#pragma omp target map(wrong) if(offloads)
    {
      wrong += WRONG(DIRECTLY);
      omp_set_num_threads(threads + 1);
    }
  }
  /* Outside a region, the caller's team still shows. */
  return wrong + (omp_get_max_threads() != threads) + (omp_get_level() != 1);
}
#else
int main(void) {
  int wrong = 0;
#pragma omp teams num_teams(2) reduction(+: wrong)
#pragma omp parallel num_threads(2) reduction(+: wrong)
  wrong += count_wrong();
#pragma omp parallel num_threads(3) reduction(+: wrong)
#pragma omp task final(1) if(0) shared(wrong)
  wrong += count_wrong();
  printf("%d wrong\n", wrong);
  return wrong != 0;
}
#endif
