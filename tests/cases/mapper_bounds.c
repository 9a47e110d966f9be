/* The bounds in a mapper are expressions of its variable, evaluated for each element. */
#include "check.h"

typedef struct { unsigned rows : 4, transposed : 1; unsigned char columns; int *starts; float *values, *scale; } Sparse;
#pragma omp declare mapper(Sparse s) map(s) map(to: s.starts[0:s.rows + 1], s.scale[0:s.scale ? 1 : 0]) \
    map(s.values[s.starts[0]:s.starts[s.rows] - s.starts[0]])

static int length(const char *text) {
  int n = 0;
  while (text[n])
    n++;
  return n;
}

typedef struct { char *text; } Name;
#pragma omp declare mapper(Name n) map(n, n.text[0:length(n.text) + 1])

typedef struct { int used; long cells[6]; } Stack;
#pragma omp declare mapper(Stack s) map(to: s.used) map(s.cells[0:s.used])

static void arithmetic(void) {
  int first[3] = {0, 1, 3}, second[2] = {4, 6};
  float values[7] = {1, 2, 3, 4, 5, 6, 7}, more[7] = {1, 2, 3, 4, 5, 6, 7}, two = 2;
  Sparse ms[2] = {{2, 1, 200, first, values, 0}, {1, 1, 200, second, more, &two}};
#pragma omp target data map(tofrom: ms)
  {
    CHECK(MAPPED(&values[2]) && !MAPPED(&values[3]) && MAPPED(&first[2]) && MAPPED(&two));
    CHECK(!MAPPED(&more[3]) && MAPPED(&more[4]) && MAPPED(&more[5]) && !MAPPED(&more[6]));
#pragma omp target
    for (int m = 0; m < 2; m++)
      for (int i = ms[m].starts[0]; i < ms[m].starts[ms[m].rows]; i++)
        ms[m].values[i] *= ms[m].scale ? *ms[m].scale : -1;
    CHECK_EQ(more[5], 6);
  }
  CHECK(values[2] == -3 && values[3] == 4 && more[5] == 12);
}

static void a_call(void) {
  char one[8] = "a", two[8] = "abcd";
  Name names[2] = {{one}, {two}};
#pragma omp target data map(to: names)
  CHECK(MAPPED(&one[1]) && !MAPPED(&one[2]) && MAPPED(&two[4]) && !MAPPED(&two[5]));
  CHECK(!MAPPED(one) && !MAPPED(two));
}

static void an_inline_array(void) {
  Stack stacks[3] = {{2, {1, 2}}, {0, {0}}, {5, {1, 2, 3, 4, 5}}};
#pragma omp target data map(tofrom: stacks)
  {
    stacks[0].cells[2] = stacks[1].cells[0] = stacks[2].cells[5] = -1;
#pragma omp target
    for (int s = 0; s < 3; s++)
      for (int i = 0; i < stacks[s].used; i++)
        stacks[s].cells[i] *= 10;
  }
  CHECK(stacks[0].cells[1] == 20 && stacks[2].cells[4] == 50);
  CHECK(stacks[0].cells[2] == -1 && stacks[1].cells[0] == -1 && stacks[2].cells[5] == -1);
}

int main(void) {
  arithmetic();
  a_call();
  an_inline_array();
  return done();
}
