/* A jump into or out of a construct is reported at its `goto`, wherever its label is. */
int main(void) {
  int x = 0;
before:
  if (x == 1) goto inside; /* error */
#pragma omp target data map(x)
  {
    if (x == 2) goto inside;
    if (x == 3) goto after; /* error */
    if (x == 4) goto before; /* error */
  inside:;
  }
  if (x == 5) goto after;
after:
  return 0;
}
