/* A variable's own alignment holds for its copies. One that no allocator copies can have any. */
#include "check.h"

typedef char Block[3] __attribute__((aligned(16)));

_Alignas(64) int resident[4] = {1, 2, 3, 4};
#pragma omp declare target enter(resident)

/* The optimiser must not answer from the declaration. */
static int misalignment(void *address, int align) {
  void *volatile hidden = address;
  return (unsigned long)hidden % align;
}

int main(void) {
  _Alignas(16) char mapped[3] = {1}, copied[3] = {2}, second[3] = {3};
  Block named = {4};
  _Alignas(64) char scratch[5], more[5];
  _Alignas(64) int scalar = 5, unset, plain = 6;
  int cells[2] = {7, 8};
  _Alignas(64) int *pointer = cells, **keeps_address = &pointer;
  int off[10], sum = 0;

#pragma omp target update to(resident)
#pragma omp target map(to: mapped, pointer[0:2]) firstprivate(copied, second, named) \
    private(scratch, more, unset) map(from: off, sum)
  {
    off[0] = misalignment(mapped, 16);
    off[1] = misalignment(copied, 16);
    off[2] = misalignment(second, 16);
    off[3] = misalignment(named, 16);
    off[4] = misalignment(scratch, 64);
    off[5] = misalignment(more, 64);
    off[6] = misalignment(&scalar, 64);
    off[7] = misalignment(&unset, 64);
    off[8] = misalignment(resident, 64);
    off[9] = misalignment(&pointer, 64);
    sum = mapped[0] + copied[0] + second[0] + named[0] + scalar + plain + pointer[1] + resident[3];
    mapped[0] = 0;
  }
  for (int i = 0; i < 10; i++) CHECK_EQ(off[i] ? i : -1, -1);
  CHECK_EQ(sum, 33);
  CHECK_EQ(mapped[0], 1);
  CHECK(!MAPPED(mapped) && !MAPPED(*keeps_address));
  return done();
}
