/* A function is not data. */
int helper(void) { return 0; }

int main(void) {
#pragma omp target enter data map(to: helper) /* error */
  return 0;
}
