/* A type aligned to a page keeps that alignment: mapped, behind a pointer, and firstprivate. */
#include "check.h"

typedef struct { _Alignas(4096) int cells[4]; } Page;
static Page resident = {{1}}, mapped[2] = {{{2}}, {{3}}}, pointee = {{4}}, copied = {{5}};

/* The optimiser must not answer from the type. */
static int misalignment(void *address) {
  void *volatile hidden = address;
  return (unsigned long)hidden % 4096;
}

int main(void) {
  char odd[3] = {6};
  struct { Page *page; } holder = {&pointee};
  int off[4], sum = 0;
#pragma omp target enter data map(to: odd, resident)
#pragma omp target map(to: mapped, holder, holder.page[0:1]) firstprivate(copied) map(from: off, sum)
  {
    off[0] = misalignment(&resident);
    off[1] = misalignment(mapped);
    off[2] = misalignment(holder.page);
    off[3] = misalignment(&copied);
    sum = resident.cells[0] + mapped[1].cells[0] + holder.page->cells[0] + copied.cells[0] + odd[0];
  }
#pragma omp target exit data map(release: odd, resident)
  for (int i = 0; i < 4; i++) CHECK_EQ(off[i] ? i : -1, -1);
  CHECK_EQ(sum, 19);
  return done();
}
