/* What an initialiser names is the host's own variable, however device code comes by it. */
#include "../cases/check.h"
#pragma omp requires unified_shared_memory

int first = 1, second = 2, third = 3;
int **box = (int *[]){&first};
#pragma omp declare target enter(box)
static int *const constant = &second;

static void write_all(void) {
  static int *own = &third;
  **box = *constant = *own = 7;
}

int main(void) {
  int seen = 0;
#pragma omp target map(from: seen)
  {
    write_all();
    seen = first + second + third;
  }
  CHECK(seen == 21 && first + second + third == 21);
  return done();
}
