/* Enter data needs a map clause. */
int main(void) {
#pragma omp target enter data device(0) /* error */
  return 0;
}
