/* A cast gives a type to what a `void *` points at, in a mapper and under an iterator. */
#include "check.h"

typedef struct { unsigned long bytes; void *data; } Buffer;
#pragma omp declare mapper(Buffer b) map(b, ((char *)b.data)[:b.bytes])

int main(void) {
  int cells[3] = {1, 2, 3};
  Buffer buffers[2] = {{2 * sizeof(int), cells}, {8, 0}};
#pragma omp target enter data map(to: buffers)
  CHECK(MAPPED(&cells[1]) && !MAPPED(&cells[2]));
  cells[0] = 10;
#pragma omp target
  ((int *)buffers[0].data)[1] += ((int *)buffers[0].data)[0] + (buffers[1].data != 0);
  CHECK_EQ(cells[1], 2);
#pragma omp target update from(buffers[0])
  CHECK(cells[0] == 1 && cells[1] == 3);
  cells[1] = 0;
#pragma omp target exit data map(from: buffers)
  CHECK(cells[1] == 3 && buffers[0].data == cells);
  CHECK(!MAPPED(cells) && !MAPPED(buffers));

  double first[4] = {1, 2, 3, 4}, second[4] = {5, 6, 7, 8};
  void *rows[2] = {first, second};
#pragma omp target data map(iterator(i = 0:2), tofrom: ((double *)rows[i])[i + 1:2])
  {
    for (int k = 0; k < 4; k++) CHECK_EQ(MAPPED(&first[k]), k == 1 || k == 2);
    for (int k = 0; k < 4; k++) CHECK_EQ(MAPPED(&second[k]), k >= 2);
    second[1] = second[2] = 0;
  }
  CHECK(second[1] == 0 && second[2] == 7);
  CHECK(!MAPPED(&first[1]) && !MAPPED(&second[2]) && !MAPPED(rows));
  return done();
}
