/* A mapper with a pointer, which becomes a list built at run time. */
typedef struct { int len; double *values; } Row;
#pragma omp declare mapper(Row r) map(r, r.values[0:r.len])

void upload(Row *rows, int n) {
#pragma omp target enter data map(to: rows[0:n])
}
