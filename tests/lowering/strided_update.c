/* An update of one column of a matrix. */
double matrix[16][32];

void fetch_column(int column) {
#pragma omp target update from(matrix[0:16][column:1])
}
