/* A directive whose only item is bad is not also reported as empty. */
int main(void) {
#pragma omp target update \
    to(missing) /* error */
  return 0;
}
