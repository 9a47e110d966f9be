/* With unified shared memory a region may use any host address; `close` and
   `self` ask for a copy and for none. */
#include "../cases/check.h"

#pragma omp requires unified_shared_memory

struct Node { int value; struct Node *next; };
int counter = 1, linked = 2;
#pragma omp declare target enter(counter)
#pragma omp declare target link(linked)

int main(void) {
  struct Node second = {2, 0}, first = {1, &second}, *head = &first;
  int a[2] = {0}, on_host = -1;
  unsigned long address = 0;

  counter = 10, linked = 20;
#pragma omp target map(from: on_host)
  {
    on_host = omp_is_initial_device();
    for (struct Node *n = head; n; n = n->next)
      n->value += counter++ + linked;
  }
  CHECK(on_host == 0 && first.value == 31 && second.value == 33 && counter == 12);

#pragma omp target map(close, tofrom: a) map(from: address)
  a[1] = 5, address = (unsigned long)a;
  CHECK(a[1] == 5 && address != (unsigned long)a);

#pragma omp target map(self, tofrom: a) map(from: address)
  a[1]++, address = (unsigned long)a;
  CHECK(a[1] == 6 && address == (unsigned long)a);

#pragma omp target data map(tofrom: a)
  {
#pragma omp target update from(present: a)
  }
  CHECK_EQ(a[1], 6);
  return done();
}
