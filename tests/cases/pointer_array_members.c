/* Arrays of pointers inside a struct, attached one by one or by an iterator. */
#include "check.h"

struct Planes { int count; float *plane[3]; int width; };
#pragma omp declare mapper(all: struct Planes p) map(p) map(iterator(c = 0:p.count), tofrom: p.plane[c][0:p.width])

int main(void) {
  float red[2] = {1, 2}, green[2] = {3, 4}, blue[2] = {5, 6};
  struct Planes p = {3, {red, green, blue}, 2}, *q = &p;
  int k = 2;

#pragma omp target map(to: p.width, p.plane, p.plane[0][0:2]) map(tofrom: p.plane[k][0:p.width])
  p.plane[k][p.width - 1] += p.plane[0][1]++;
  CHECK(blue[1] == 8 && red[1] == 2 && p.plane[2] == blue);

#pragma omp target map(tofrom: q->plane[1:2], q->plane[1][1:1]) map(to: q->plane[2][0:2])
  q->plane[1][1] += q->plane[2][1]++;
  CHECK(green[1] == 12 && blue[1] == 8 && p.plane[1] == green);

#pragma omp target data map(mapper(all), tofrom: q[0:1])
  {
    red[0] = green[0] = 0;
#pragma omp target update to(q->plane[1][0:1])
#pragma omp target map(mapper(all), always, from: q[0:1])
    q->plane[2][0] += q->plane[0][0] + q->plane[1][0];
    CHECK(blue[0] == 6 && red[0] == 1);
  }
  CHECK(!MAPPED(&p) && !MAPPED(red) && !MAPPED(green) && !MAPPED(blue));
  return done();
}
