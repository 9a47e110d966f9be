/* The C functions that a GPU image supplies give what the host's C library gives. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../../cases/check.h"

enum { COUNT = 28 };

static void compute(double x, double *out) {
  float f = x;
  char text[8];
  memset(text, 'a', sizeof text);
  memcpy(text, "bcd", 3);
  memmove(text + 1, text, 4);
  double results[COUNT] = {
      ceil(x),      copysign(1, x),  fabs(x),       floor(x),    fma(x, x, 0.1),   fmax(x, 1),  fmin(x, 1),
      nearbyint(x), rint(x),         round(x),      sqrt(x * x), trunc(x),         abs((int)x), labs((long)x),
      ceilf(f),     copysignf(1, f), fabsf(f),      floorf(f),   fmaf(f, f, 0.1f), fmaxf(f, 1), fminf(f, 1),
      nearbyintf(f), rintf(f),       roundf(f),     sqrtf(f * f), truncf(f),       llabs((long long)x),
      text[0] + 2 * text[3] + 4 * text[4]};
  if (x == 0) abort();
  assert(x < 3);
  memcpy(out, results, sizeof results);
}

int main(void) {
  for (double x = -2.5; x < 3; x += 1.3) {
    double on_host[COUNT], on_device[COUNT];
    compute(x, on_host);
#pragma omp target map(from: on_device)
    compute(x, on_device);
    for (int i = 0; i < COUNT; i++) CHECK_EQ(on_device[i], on_host[i]);
  }
  return done();
}
