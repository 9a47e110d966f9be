/* `delete` takes only the blocks of its own item, also when that lies inside another item. */
#include "check.h"

int main(void) {
  int a[8] = {0};
#pragma omp target enter data map(to : a[0 : 2])
#pragma omp target enter data map(to : a[0 : 2])
#pragma omp target enter data map(to : a[4 : 4])
#pragma omp target enter data map(to : a[4 : 4])

#pragma omp target exit data map(release : a) map(delete : a[0 : 2])
  CHECK(!MAPPED(&a[0]));
  CHECK(MAPPED(&a[4]));

#pragma omp target exit data map(release : a)
  CHECK(!MAPPED(&a[4]));
  return done();
}
