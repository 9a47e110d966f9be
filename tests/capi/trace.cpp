// Makes a few calls for the trace to show. It is C++ to check that the header is that too.

#include <cstdlib>
#include <omp_map.h>

int main() {
  OmpMapContext *omp;
  omp_map_context_new(&omp);
  // The switch has been read by now.
  setenv("OMP_MAP_TRACE", getenv("OMP_MAP_TRACE") ? "0" : "1", 1);

  OmpMapType type;
  OmpMapRecord record = {};
  OmpMapField field = {};
  record.name = "two\nlines";
  field.name = "größe";
  field.type = OMP_MAP_F64;
  omp_map_type_record(omp, &record, &field, 1, &type);
  omp_map_type_array(omp, OMP_MAP_VOID, 3, &type);
  omp_map_type_declare(nullptr, nullptr, &type);
  omp_map_context_free(omp);
}
