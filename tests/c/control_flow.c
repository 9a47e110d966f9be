/* Loops, switch, goto, short circuits and statement expressions. */
#include <assert.h>
#include <string.h>
#include "../cases/check.h"

static int calls;
static int noted(int value) { return calls++, value; }
static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
static int next_ticket(void) {
  static int ticket = 40;
  return ++ticket;
}

static int classify(long value) {
  int result = 0;
  switch (value) {
  case -1:
    int five = 5;
    result = five;
    __attribute__((fallthrough));
  case 1L << 40:
    result += 1;
    break;
  default:
    return -1;
  case 'a' ... 'f':
    switch ((unsigned char)value) {
    case 'b':
      return 20;
    default:
    }
    result = 10;
  }
  return result;
}

static int duff(int count) {
  int sum = 0, rounds = (count + 2) / 3;
  switch (count % 3) {
  case 0:
    do {
      sum++;
    case 2:
      sum++;
    case 1:
      sum++;
    } while (--rounds > 0);
  }
  return sum;
}

int main(void) {
  CHECK(classify(-1) == 6 && classify(1L << 40) == 1 && classify(0) == -1);
  CHECK(classify('b') == 20 && classify('f') == 10 && duff(7) == 7 && duff(9) == 9);

  int sum = 0;
  for (int i = 0;; i++) {
    if (i % 2)
      continue;
    if (i > 6)
      break;
    switch (i) {
    case 2:
      continue;
    }
    sum += i;
  }
  CHECK_EQ(sum, 10);
again:
  while (sum < 100) {
    if (++sum == 12)
      goto again;
    if (sum == 15)
      goto out;
  }
  sum = 0;
out:
  CHECK_EQ(sum, 15);

  CHECK((noted(0) && noted(1)) == 0 && (noted(1) || noted(1)) == 1 && calls == 2);
  CHECK((0 && noted(1)) == 0 && sizeof noted(1) == 4 && (sum ? 1 : noted(0) + 0.5) == 1.0);
  sum > 0 ? (void)noted(0) : (void)0;
  CHECK_EQ(calls, 3);
  CHECK_EQ(({ int sum = 2; for (int i = 0; i < 3; i++) sum *= 2; sum; }), 16);
  CHECK(factorial(5) == 120 && next_ticket() == 41 && next_ticket() == 42);
  assert(sum == 15 && "assert uses a statement expression and __PRETTY_FUNCTION__");
  CHECK(strcmp(__func__, "main") == 0);
  return done();
}
