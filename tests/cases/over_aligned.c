/* Device storage has the alignment of its type, also above 16 bytes. */
#include "check.h"

struct Line { _Alignas(64) int cells[4]; int tag; };

int main(void) {
  struct Line lines[8];
  for (int i = 0; i < 8; i++) {
    struct Line *line = &lines[i];
    line->cells[3] = i;
#pragma omp target enter data map(to: line[0:1])
    CHECK_EQ((unsigned long)ON_DEVICE(line) % 64, 0);
  }
  for (int i = 0; i < 8; i++) {
    struct Line *line = &lines[i];
#pragma omp target
    line->tag = line->cells[3];
#pragma omp target exit data map(from: line[0:1])
    CHECK_EQ(line->tag, i);
  }
  return done();
}
