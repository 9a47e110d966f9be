/* The host plugin aligns its storage to 16 bytes, so a type that needs more cannot be mapped. */
struct Line { _Alignas(64) int cells[4]; int tag; };

int main(void) {
  struct Line line = {{0}, 0};
#pragma omp target map(tofrom: line) /* error */
  line.tag = line.cells[3];
  return 0;
}
