/* Under defaultmap(none), every variable that the region uses needs a clause. */
int main(void) {
  int a[8] = {0};
  int x = 1;
#pragma omp target defaultmap(none) map(a)
  a[0] = x; /* error */
  return 0;
}
