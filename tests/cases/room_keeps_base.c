/* A pointer to a struct that entered in part is translated, also in a region that adds one of the
   struct's pointers below the present members. */
#include "check.h"

struct row {
  long tag;
  int *v;
  int len;
};

int main(void) {
  int data[4] = {0};
  struct row row = {0, data, 4}, *alias = &row;
  int len = 0;

#pragma omp target data map(to : row.len)
  {
    row.len = -1;
#pragma omp target map(from : row.v[0 : 4], len)
    {
      len = alias->len;
      for (int i = 0; i < 4; i++)
        row.v[i] = i;
    }
  }
  CHECK_EQ(len, 4);
  CHECK_EQ(data[3], 3);

  CHECK(!MAPPED(&row.v) && !MAPPED(&row.len) && !MAPPED(data));
  return done();
}
