/* An update through a mapper moves the listed members of each element and nothing between them. */
#include "check.h"

enum { N = 40 };
typedef struct { char flag; double x, y; int id; float charge; short kind; } Particle;
#pragma omp declare mapper(position: Particle p) map(p.x, p.y)
#pragma omp declare mapper(ends: Particle p) map(p.flag, p.kind)
#pragma omp declare mapper(all: Particle p) map(p.kind, p.flag, p.x, p.y, p.id, p.charge)
#pragma omp declare mapper(exchange: Particle p) map(to: p.x) map(from: p.y) map(alloc: p.id)

static Particle ps[N];

static void fill(int value) {
  for (int i = 0; i < N; i++)
    ps[i].flag = ps[i].x = ps[i].y = ps[i].id = ps[i].charge = ps[i].kind = value;
}

/* The members of the elements in [first, end) are the digits of `inside`; the others are all zero. */
static int wrong(int first, int end, int inside) {
  int count = 0;
  for (int i = 0; i < N; i++) {
    Particle p = ps[i];
    double digits = p.flag * 100000 + p.x * 10000 + p.y * 1000 + p.id * 100 + p.charge * 10 + p.kind;
    count += digits != (i >= first && i < end ? inside : 0);
  }
  fill(0);
  return count;
}

int main(void) {
  int n = 7;
  fill(1);
#pragma omp target enter data map(to: ps)
  fill(0);

#pragma omp target update from(mapper(position): ps[3:n])
  CHECK_EQ(wrong(3, 10, 11000), 0);
#pragma omp target update from(mapper(ends): ps[3:n])
  CHECK_EQ(wrong(3, 10, 100001), 0);
#pragma omp target update from(mapper(all): ps[N - n:])
  CHECK_EQ(wrong(N - 7, N, 111111), 0);
#pragma omp target update from(mapper(exchange): ps)
  CHECK_EQ(wrong(0, N, 1000), 0);
#pragma omp target update from(mapper(position): ps[3:n - 7])
  CHECK_EQ(wrong(0, 0, 0), 0);

  fill(2);
#pragma omp target update to(mapper(exchange): ps)
#pragma omp target update to(mapper(ends): ps)
#pragma omp target exit data map(from: ps)
  CHECK_EQ(wrong(0, N, 221112), 0);

  /* Only some of the elements are present. */
  fill(3);
#pragma omp target data map(to: ps[10:5])
  {
    fill(0);
#pragma omp target update from(mapper(position): ps[11:3])
    CHECK_EQ(wrong(11, 14, 33000), 0);
  }
  return done();
}
