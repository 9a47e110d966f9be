/* A mapper's item moves only in the directions that both it and the outer clause allow. */
#include "check.h"

typedef struct { int a, t, f, tf; int *pa, *pt, *pf, *ptf; } Kinds;
#pragma omp declare mapper(Kinds k) map(alloc: k.a, k.pa[0:1]) map(to: k.t, k.pt[0:1]) \
    map(from: k.f, k.pf[0:1]) map(tofrom: k.tf, k.ptf[0:1]) map(alloc: k.pa, k.pt, k.pf, k.ptf)

static int pool[2][4];
static Kinds ks[2];

static void set_host(int value) {
  for (int i = 0; i < 2; i++) {
    ks[i].a = ks[i].t = ks[i].f = ks[i].tf = pool[i][0] = pool[i][1] = pool[i][2] = pool[i][3] = value;
    ks[i].pa = &pool[i][0], ks[i].pt = &pool[i][1], ks[i].pf = &pool[i][2], ks[i].ptf = &pool[i][3];
  }
}

static void set_device(int value) {
#pragma omp target map(alloc: ks)
  for (int i = 0; i < 2; i++)
    ks[i].a = ks[i].t = ks[i].f = ks[i].tf = *ks[i].pa = *ks[i].pt = *ks[i].pf = *ks[i].ptf = value;
}

/* The members as the digits of a number, and the pointees as four more. */
#define DIGITS(k) \
  ((k.a * 1000 + k.t * 100 + k.f * 10 + k.tf) * 10000 + *k.pa * 1000 + *k.pt * 100 + *k.pf * 10 + *k.ptf)

static int on_device(void) {
  int digits = 0;
#pragma omp target map(alloc: ks) map(from: digits)
  digits = DIGITS(ks[1]);
  return digits;
}

int main(void) {
  set_host(1);
#pragma omp target data map(tofrom: ks)
  set_device(2);
  CHECK_EQ(DIGITS(ks[1]), 11221122);

  set_host(1);
#pragma omp target data map(to: ks)
  set_device(2);
  CHECK_EQ(DIGITS(ks[1]), 11111111);

#pragma omp target enter data map(alloc: ks)
  set_device(3);
#pragma omp target update to(ks)
  CHECK_EQ(on_device(), 31313131);
  set_device(4);
#pragma omp target update from(ks)
  CHECK_EQ(DIGITS(ks[1]), 11441144);

  set_host(5);
#pragma omp target data map(always, tofrom: ks)
  {
    CHECK_EQ(on_device(), 45454545);
    set_device(6);
  }
  CHECK_EQ(DIGITS(ks[1]), 55665566);

  set_device(7);
#pragma omp target exit data map(from: ks)
  CHECK_EQ(DIGITS(ks[1]), 55775577);
  for (int i = 0; i < 4; i++)
    CHECK(!MAPPED(&pool[0][i]) && !MAPPED(&pool[1][i]) && !MAPPED(&ks[i / 2]));
  return done();
}
