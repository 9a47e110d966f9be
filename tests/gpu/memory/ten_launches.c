/* Each launch maps the same small array anew. */
int main(void) {
  int cells[4] = {0};
  for (int i = 0; i < 10; i++) {
#pragma omp target map(tofrom: cells)
    cells[0]++;
  }
  return cells[0] != 10;
}
