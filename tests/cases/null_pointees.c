/* A null pointer with an empty section maps nothing and stays null on the device. */
#include "check.h"

struct Optional { int n; double *weights; struct Optional *fallback; };
#pragma omp declare mapper(deep: struct Optional o) map(o, o.weights[0:o.n])

static int count_nulls(double *p, double *implicit, int n) {
  struct Optional o = {n, p, 0}, deep = o;
  int nulls = 0;
#pragma omp target map(tofrom: nulls, p[0:n], o, o.weights[0:n], o.fallback[0:0]) \
    map(mapper(deep), tofrom: deep)
  nulls = !p + !implicit + !o.weights + !o.fallback + !deep.weights;
  CHECK(o.weights == p && deep.weights == p);

#pragma omp target enter data map(to: p[0:n])
#pragma omp target update to(p[0:n]) from(o.fallback[0:0])
#pragma omp target data use_device_ptr(implicit)
  nulls += !implicit;
#pragma omp target exit data map(from: p[0:n])
  return nulls;
}

int main(void) {
  double weights[2] = {0};
  CHECK_EQ(count_nulls(0, 0, 0), 6);
  CHECK_EQ(count_nulls(weights, weights, 2), 1);
  CHECK(!MAPPED(weights));
  return done();
}
