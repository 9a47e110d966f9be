/* `present` stops the program when the item is absent. */
#include "stop.h"

int main(void) {
  int here[2] = {0}, missing[2] = {0};
#pragma omp target enter data map(to: here)
  before();
#pragma omp target map(present, tofrom: here, missing) /* stops: present | missing */
  here[0] = missing[0];
  return after();
}
