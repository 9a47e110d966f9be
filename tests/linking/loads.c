/* Loads two halves. The first is at work before the second comes. */
#include "half.h"

int main(int count, char **paths) {
  double cells[8] = {1};
  const Half *first = half_of(load(paths[1]));
  first->enter(cells);
  const Half *second = half_of(load(paths[2]));
  REQUIRE(first != second && second->is_present(cells));
  second->leave(cells);
  share_a_table(first, second);
}
