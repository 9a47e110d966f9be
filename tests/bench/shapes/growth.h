/* The driver of every shape of data. A shape defines these and includes this file last:
     static void build(long n);   makes n elements
     static void enter(void), update_to(void), update_from(void), leave(void);
     static void launch(void);    adds one to a counter inside the last element
     static long counter(void);   reads that counter on the host
   Usage: PROGRAM ELEMENTS ROUNDS. Prints each operation's least processor time, in
   nanoseconds per element. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { OPERATIONS = 6 };
static double best[OPERATIONS], start;

static double seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

static void lap(int operation) {
  double now = seconds();
  if (best[operation] == 0 || now - start < best[operation]) best[operation] = now - start;
  start = now;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  long elements = atol(argv[1]), rounds = atol(argv[2]);
  build(elements);
#ifdef AFTER_BUILDING
  AFTER_BUILDING();
#endif
  for (int round = 0; round < rounds; round++) {
    start = seconds();
    enter(), lap(0);
    update_to(), lap(1);
    update_from(), lap(2);
    launch(), lap(3);
    leave(), lap(4);
    launch(), lap(5);
  }
  if (counter() != 2 * rounds) {
    puts("wrong result");
    return 1;
  }
  for (int operation = 0; operation < OPERATIONS; operation++)
    printf("%f\n", best[operation] * 1e9 / elements);
  return 0;
}
