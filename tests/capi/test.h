// Short forms of the C API's calls, which stop the test on an error.

#include <omp_map.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static OmpMapContext *omp;

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))

static inline OmpMapStatus expect(OmpMapStatus error, uint32_t code, const char *file, int line) {
  if ((error ? error->code : 0) == code) return error;
  fprintf(stderr, "%s:%d: expected code %u, got %s\n", file, line, code, error ? error->text : "0");
  exit(1);
}

#define CALL(name, ...) expect(omp_map_##name(omp __VA_OPT__(,) __VA_ARGS__), 0, __FILE__, __LINE__)
#define FAILS(code, name, ...) \
  expect(omp_map_##name(omp __VA_OPT__(,) __VA_ARGS__), OMP_MAP_ERROR_##code, __FILE__, __LINE__)
#define GET(type, name, ...) ({ type result_; CALL(name, __VA_ARGS__, &result_); result_; })
#define MAKE(...) GET(uint64_t, __VA_ARGS__)

// An array and its count.
#define LIST(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)
#define MAP(draft, item, ...) CALL(add_map, draft, &(OmpMapClause){.map_type = __VA_ARGS__}, item, NULL)
#define RECORD(title, ...) \
  MAKE(type_record, &(OmpMapRecord){.name = title}, LIST(OmpMapField, __VA_ARGS__))

// A place to put a result that is not expected.
#define NOWHERE ((void *)(uint64_t[32]){0})

static inline void start(void) { CHECK(!omp_map_context_new(&omp)); }

static inline OmpMapExpr number(OmpMapDraft draft, int64_t value) {
  return MAKE(expr_constant, draft, value);
}

static inline OmpMapPlace field(OmpMapPlace record, const char *name) {
  return MAKE(place_field, record, name);
}

static inline OmpMapPlace first(OmpMapPlace base, OmpMapExpr length) {
  return MAKE(place_section, base, 0, length, 0);
}

struct Row {
  int len;
  double *values;
};

static inline OmpMapType row_type(void) {
  OmpMapType doubles = MAKE(type_pointer, OMP_MAP_F64);
  return RECORD("Row", {"len", OMP_MAP_I32}, {"values", doubles});
}

// declare mapper(name : Row r) map(r, r.values[0:r.len])
static inline void declare_row_mapper(const char *name, OmpMapType row) {
  OmpMapDraft mapper = MAKE(mapper, name, row, "r");
  OmpMapPlace r = MAKE(mapper_variable, mapper);
  MAP(mapper, r, 0);
  MAP(mapper, first(field(r, "values"), MAKE(expr_value, field(r, "len"))), 0);
  CALL(declare_mapper, mapper);
  CALL(check_mapper, name, row);
}
