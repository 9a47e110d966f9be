/* A struct that entered in part gets its pointer beside its other members, also when the struct
   around it has entered in part since. */
#include "check.h"

struct inner {
  int *v;
  int len;
};

struct outer {
  int head;
  struct inner inner;
};

int main(void) {
  int data[4] = {1, 2, 3, 4};
  struct outer whole = {7, {data, 4}};
  struct inner *p = &whole.inner;

#pragma omp target enter data map(to : p->len, p->v[0 : 4])
#pragma omp target enter data map(to : whole.head)
  p->len = -1;
  int len = 0;
#pragma omp target map(to : p->len, p->v[0 : 4]) map(from : len)
  {
    len = p->len;
    p->v[3] = 40;
  }
  CHECK_EQ(len, 4);
  CHECK_EQ(data[3], 4);
#pragma omp target exit data map(release : whole.head)
#pragma omp target exit data map(from : p->len, p->v[0 : 4])
  CHECK_EQ(data[3], 40);

  CHECK(!MAPPED(&whole.head) && !MAPPED(&p->v) && !MAPPED(&p->len) && !MAPPED(data));
  return done();
}
