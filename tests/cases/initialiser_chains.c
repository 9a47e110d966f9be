/* `declare target` follows initialisers through chains, members, elements and literals,
   and stops at a `link` variable. */
#include "check.h"

int bottom = 1, *middle = &bottom, **top = &middle;

struct Node { struct Node *next; int value; } tail = {0, 2}, head = {&tail, 3};

struct { double weight; int count; } record = {0.5, 4};
int cells[4] = {5, 6, 7, 8}, boxed = 9;
int *parts[] = {&record.count, cells + 2};
int **box = (int *[]){&boxed};

const int limits[2] = {10, 11};
const int *limit = &limits[1];

int behind_link = 12, *linked = &behind_link;
int behind_host = 13, *on_host = &behind_host;
#pragma omp declare target enter(top, head, parts, box, limit) link(linked)

int main(void) {
  CHECK(MAPPED(&middle) && MAPPED(&bottom) && MAPPED(&tail) && MAPPED(&record) && MAPPED(cells));
  CHECK(MAPPED(box) && MAPPED(&boxed) && MAPPED(limits));
  CHECK(!MAPPED(&behind_link) && !MAPPED(&behind_host));

  int same = 0;
  cells[3] = 80;
#pragma omp target update to(cells[3:1])
#pragma omp target map(from: same)
  {
    same = top == &middle && middle == &bottom && head.next == &tail;
    same &= parts[0] == &record.count && *box == &boxed && limit == limits + 1;
    **top = head.next->value = *parts[0] = **box = parts[1][1] + *limit;
  }
  CHECK(same);
  CHECK(bottom == 1 && tail.value == 2 && record.count == 4 && boxed == 9);
#pragma omp target update from(bottom, tail.value, record, boxed)
  CHECK(bottom == 91 && tail.value == 91 && record.count == 91 && boxed == 91);
  return done();
}
