/* `declare target` follows a cycle of initialisers. It is no case, since PTX cannot hold one. */
#include "../cases/check.h"

struct Ring { struct Ring *next; int value; };
extern struct Ring ping;
struct Ring pong = {&ping, 2}, ping = {&pong, 3};
#pragma omp declare target enter(ping)

int main(void) {
#pragma omp target
  pong.next->next->value = pong.next == &ping ? 7 : 0;
  CHECK_EQ(pong.value, 2);
#pragma omp target update from(pong.value)
  CHECK_EQ(pong.value, 7);
  return done();
}
