/* Loops use the whole grid that they ask for, and a plain region uses one thread. */
#include "../../cases/check.h"

enum { TEAMS = 3, THREADS = 40, N = 1000 };

int main(void) {
  int runs = 0, shape = 0, device = -1;
#pragma omp target map(tofrom: runs, shape, device) device(2)
  {
    runs++;
    shape = omp_get_num_teams() * omp_get_num_threads() + omp_get_team_num() + omp_get_thread_num();
    device = omp_is_initial_device() ? -1 : omp_get_device_num();
  }
  CHECK(runs == 1 && shape == 1 && device == 2);

  int work[TEAMS][THREADS] = {0}, wrong = 0;
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS) reduction(+: wrong)
  for (int i = 0; i < N; i++) {
    wrong += omp_get_num_teams() != TEAMS || omp_get_num_threads() != THREADS;
    work[omp_get_team_num()][omp_get_thread_num()]++;
  }
  CHECK_EQ(wrong, 0);
  for (int team = 0; team < TEAMS; team++)
    for (int thread = 0; thread < THREADS; thread++) CHECK(work[team][thread] == 8 || work[team][thread] == 9);

  int threads = 0, teams = 0;
#pragma omp target parallel for num_threads(512) reduction(max: threads, teams)
  for (int i = 0; i < N; i++) threads = omp_get_num_threads(), teams = omp_get_num_teams();
  CHECK(threads == 512 && teams == 1);

  threads = teams = 0;
#pragma omp target teams distribute reduction(max: threads, teams)
  for (int i = 0; i < N; i++) threads = omp_get_num_threads(), teams = omp_get_num_teams();
  CHECK(threads == 1 && teams > 1);
  return done();
}
