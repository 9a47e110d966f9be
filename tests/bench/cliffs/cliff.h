/* The driver of every cliff, which defines these and includes this file last:
     static void setup(void);
     static void suspect(void), plain(void);   two ways to add one to a counter
     static long counter(void);                reads it on the host
   Prints the least nanoseconds that each way takes. */
#include "../seconds.h"
#include <stdio.h>

int main(void) {
  void (*ways[2])(void) = {suspect, plain};
  double best[2] = {1e30, 1e30}, begun = seconds();
  long rounds = 0;
  setup();
  for (; rounds < 3 || seconds() - begun < 0.5; rounds++)
    for (int way = 0; way < 2; way++) {
      double start = seconds();
      ways[way]();
      double elapsed = seconds() - start;
      if (elapsed < best[way]) best[way] = elapsed;
    }
  printf("%f %f\n", best[0] * 1e9, best[1] * 1e9);
  return counter() != 2 * rounds;
}
