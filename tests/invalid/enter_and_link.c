/* A global is either always present or linked. */
int total;
#pragma omp declare target enter(total)
#pragma omp declare target link(total) /* error */

int main(void) {
  return 0;
}
