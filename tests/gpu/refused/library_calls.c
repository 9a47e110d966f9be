#include <math.h>
#include <stdio.h>

static double wave(double x) { return sqrt(x) * sin(x); }

int main(void) {
  double x = 2;
#pragma omp target map(tofrom: x)
  {
    x = wave(x);
    printf("%f\n", x);
  }
  return 0;
}
