/* An update of a pointee moves neither its pointer nor that pointer's neighbours,
   and an update of absent storage does nothing. */
#include "check.h"

struct View { int n; long *at; int flag; };

int main(void) {
  long data[4] = {1, 2, 3, 4}, absent[2] = {5, 6};
  struct View v = {4, data, 0};

#pragma omp target data map(tofrom: v, v.at[0:4])
  {
    v.n = v.flag = -1;
    data[0] = data[2] = data[3] = 0;
#pragma omp target update to(v.at[2:1])
#pragma omp target
    v.at[1] = v.at[0] + v.at[2] + v.at[3] + v.n + v.flag;
#pragma omp target update from(v.at[1:1], absent) to(v.flag)
    CHECK(data[0] == 0 && data[1] == 9 && v.n == -1 && absent[1] == 6 && !MAPPED(absent));

    /* The pointer is attached, so each side keeps its own value. */
#pragma omp target update to(v.at)
#pragma omp target update from(v.at)
#pragma omp target
    v.at[3] = 40;
    CHECK(v.at == data && data[3] == 0);
  }
  CHECK(data[0] == 1 && data[2] == 0 && data[3] == 40 && v.n == 4 && v.flag == -1);
  return done();
}
