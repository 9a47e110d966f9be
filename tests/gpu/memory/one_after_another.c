/* The second array does not fit in the storage that the first leaves in the pool. */
static char first[6 << 20], second[9 << 20];

int main(void) {
#pragma omp target map(tofrom: first)
  first[1] = 1;
#pragma omp target map(tofrom: second)
  second[1] = 2;
  return first[1] + second[1] != 3;
}
