/* A mapper applies to each element of an array of several dimensions, beside other items. */
#include "check.h"

typedef struct { int *cell; } Ref;
#pragma omp declare mapper(Ref r) map(r, r.cell[0:1])
struct Board { int turn; Ref *refs; };

int main(void) {
  int cells[3][2] = {{1, 2}, {3, 4}, {5, 6}}, scale = 10, plain[2] = {0, 7};
  Ref refs[3][2];
  for (int i = 0; i < 6; i++)
    refs[i / 2][i % 2].cell = &cells[i / 2][i % 2];

#pragma omp target data map(to: refs[1:2][:])
  CHECK(!MAPPED(&cells[0][1]) && MAPPED(&cells[1][0]) && MAPPED(&cells[2][1]));

#pragma omp target map(to: refs) firstprivate(plain)
  *refs[2][1].cell = ++plain[1];
  CHECK(cells[2][1] == 6 && plain[1] == 7);

  struct Board board = {1, refs[1]};
#pragma omp target map(tofrom: board.refs[1:1], plain, board)
  plain[0] = *board.refs[1].cell *= scale + board.turn++;
  CHECK(cells[1][1] == 44 && plain[0] == 44 && board.turn == 2 && board.refs == refs[1]);
  CHECK(!MAPPED(&cells[1][1]) && !MAPPED(&refs[1][1]));
  return done();
}
