/* Two pointers to structs may be equal, with different members listed through each. */
#include "check.h"

struct Account { long id; int balance; int limit; int *log; };
#pragma omp declare mapper(deep: struct Account a) map(a, a.log[0:1])

static void same_members(struct Account *from, struct Account *to) {
#pragma omp target map(to: from->balance, from->limit) map(from: to->balance, to->limit)
  {
    to->balance = from->balance + 1;
    to->limit = from->limit + 1;
  }
}

static void wholes(struct Account *from, struct Account *to) {
#pragma omp target map(from: to[0:1]) map(to: from[0:1])
  {
    *to = *from;
    to->balance *= 2;
  }
}

static void deep(struct Account *from, struct Account *to) {
#pragma omp target map(mapper(deep), to: from[0:1]) map(mapper(deep), tofrom: to[0:1])
  to->log[0] += from->log[0] + to->balance++;
}

static void member_of_a_whole(struct Account *account, int *balance) {
#pragma omp target map(from: balance[0:1]) map(to: account[0:1])
  *balance = account->limit++;
}

int main(void) {
  int log = 1;
  struct Account a = {1, 10, 100, &log};
  same_members(&a, &a);
  CHECK(a.balance == 11 && a.limit == 101);
  wholes(&a, &a);
  CHECK(a.balance == 22 && a.log == &log);
  deep(&a, &a);
  CHECK(log == 24 && a.balance == 23);
  member_of_a_whole(&a, &a.balance);
  CHECK(a.balance == 101 && a.limit == 101 && !MAPPED(&a) && !MAPPED(&a.balance) && !MAPPED(&log));
  return done();
}
