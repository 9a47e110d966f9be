/* A mapper maps nothing behind a null pointer, whatever the length, and `present` does not miss it. */
#include "check.h"

typedef struct { int host_only; int score; } Entry;
#pragma omp declare mapper(Entry e) map(e.score)

typedef struct { int n; double *weights; Entry *entries; } Board;
#pragma omp declare mapper(Board b) map(b, b.weights[1:b.n], b.entries[1:b.n])

int main(void) {
  Board board = {5, 0, 0};
  int nulls = 0;
#pragma omp target enter data map(to: board)
#pragma omp target update to(present: board)
#pragma omp target update from(present: board)
#pragma omp target map(present, always, tofrom: board) map(from: nulls)
  nulls = !board.weights + !board.entries;
#pragma omp target exit data map(present, from: board)
  CHECK(nulls == 2 && board.n == 5 && !MAPPED(&board));
  return done();
}
