/* One of each mistake that the profile finds, and one that is too small to matter. */
#include <stdlib.h>

#define N 100000

int main(void) {
  double *table = calloc(N, sizeof(double)), *state = calloc(N, sizeof(double));
  double *input = calloc(N, sizeof(double)), *scratch = calloc(N, sizeof(double));
  double gains[200];
  for (int i = 0; i < N; i++) table[i] = input[i] = i;
  for (int i = 0; i < 200; i++) gains[i] = i;

#pragma omp target enter data map(alloc: scratch[0:N]) /* finds: Still mapped | scratch[0: | 1 block, 781.2 KiB */
#pragma omp target data map(tofrom: state[0:N], input[0:N]) /* finds: Copied back | input[0: | 1 of 1 time, 781.2 KiB */
  for (int step = 0; step < 20; step++) {
#pragma omp target map(to: table[0:N], gains) /* finds: Copied in again | table[0: | 19 of 20 times, 14.5 MiB */
    for (int i = 0; i < N; i++) {
      scratch[i] = table[i] * input[i];
      state[i] += scratch[i] * gains[step];
    }
  }
  return state[1] != 190;
}
