// References, `this`, lambdas, private copies and mappers.
#include "check.h"

struct Field {
  int len;
  double *values;
  double scale;

  uintptr_t double_all() {
    uintptr_t seen[3];
#pragma omp target data map(len, values[0:len], scale)
    {
#pragma omp target map(len, values[0:len], scale) map(from : seen)
      {
        for (int i = 0; i < len; i++) values[i] *= scale;
        seen[0] = ADDRESS(&len), seen[1] = ADDRESS(values), seen[2] = ADDRESS(&scale);
      }
      CHECK_DEVICE(seen[0], &len);
      CHECK_DEVICE(seen[1], values);
      CHECK_DEVICE(seen[2], &scale);
    }
    return seen[1];
  }

  auto reader() {
    return [this] { return ADDRESS(&len); };
  }
};

static void members() {
  double values[] = {1, 2, 3};
  Field field{3, values, 2};
  CHECK_MOVED(field.double_all(), values);
  CHECK(values[2] == 6 && field.values == values && !MAPPED(&field));
}

static void references() {
  int values[8] = {}, *pointer = values, *&reference = pointer;
  uintptr_t seen;
#pragma omp target map(reference[2:4]) map(from : seen)
  reference[3] = 7, seen = ADDRESS(reference + 2);
  CHECK_MOVED(seen, values + 2);
  CHECK(values[3] == 7 && pointer == values);
}

template <class Body> static uintptr_t call_private(Body body) {
  uintptr_t seen;
#pragma omp target firstprivate(body) map(from : seen)
  seen = body();
  return seen;
}

template <class Body> static uintptr_t call_implicit(Body body) {
  uintptr_t seen;
#pragma omp target map(from : seen)
  seen = body();
  return seen;
}

static void lambdas() {
  int scalar = 1, values[16] = {}, *pointer = values, absent, *stray = &absent;
  Field field{};
#pragma omp target data map(scalar, values, field)
  {
    auto by_reference = [&] { return ADDRESS(&scalar); };
    auto by_value = [=] { return ADDRESS(pointer); };
    CHECK_DEVICE(call_private(by_reference), &scalar);
    CHECK_DEVICE(call_implicit(by_reference), &scalar);
    CHECK_DEVICE(call_private(by_value), values);
    CHECK_DEVICE(call_implicit(by_value), values);
    CHECK_DEVICE(call_implicit(field.reader()), &field.len);
    CHECK(call_implicit([=] { return ADDRESS(stray); }) == ADDRESS(stray));
    CHECK(by_reference() == ADDRESS(&scalar));
  }
  // The captured array is present only in its middle, and by another name.
  int *middle = values + 8;
#pragma omp target data map(middle[0:4])
  CHECK_DEVICE(call_private([&] { return ADDRESS(&values[8]); }), middle);
}

static void private_copies() {
  struct {
    char bytes[3000];
  } large = {{5}};
  int small[3] = {1, 2, 3}, sum;
  uintptr_t seen[2];
#pragma omp target data map(small)
  {
    small[2] = 30;
#pragma omp target firstprivate(large, small) map(from : sum, seen)
    {
      sum = large.bytes[0]++ + small[2]++;
      seen[0] = ADDRESS(&large), seen[1] = ADDRESS(small);
    }
    CHECK(seen[1] != ADDRESS(small) && seen[1] != ADDRESS(ON_DEVICE(small)));
  }
  CHECK_MOVED(seen[0], &large);
  CHECK(sum == 35 && large.bytes[0] == 5 && small[2] == 3);
}

// Both are implicit. The struct is present in part, and the reference is to another part.
static void reference_into_a_partly_present_struct() {
  struct {
    int entered[4], other[4];
  } both = {};
  auto &other = both.other;
  uintptr_t seen[2];
#pragma omp target data map(both.entered)
  {
#pragma omp target map(from : seen)
    seen[0] = ADDRESS(both.entered), seen[1] = ADDRESS(other), other[1] = 4;
    CHECK_DEVICE(seen[0], both.entered);
    CHECK_MOVED(seen[1], other);
  }
  CHECK_EQ(other[1], 4);
}

struct Row {
  int len;
  double *values;
};
#pragma omp declare mapper(Row row) map(row, row.values[0:row.len])

static void mappers() {
  double values[3][2] = {{1, 2}, {3, 4}, {5, 6}};
  Row rows[] = {{2, values[0]}, {1, values[1]}, {2, values[2]}};
  uintptr_t seen;
#pragma omp target data map(rows[0:3])
  {
    values[2][1] = 60;
#pragma omp target update to(rows[2:1])
#pragma omp target map(from : seen)
    rows[2].values[1]++, seen = ADDRESS(rows[2].values);
    CHECK_DEVICE(seen, values[2]);
    CHECK(values[2][1] == 60 && !MAPPED(&values[1][1]));
  }
  CHECK(values[2][1] == 61 && rows[2].values == values[2] && !MAPPED(values[2]));
}

int main() {
  members();
  references();
  lambdas();
  private_copies();
  reference_into_a_partly_present_struct();
  mappers();
  return done();
}
