/* A library that leaves one array mapped, and unmaps another in its destructor. */
static char left[2048], tidied[2048];

void start(void) {
#pragma omp target enter data map(to: left, tidied)
#pragma omp target
  left[0] = tidied[0];
}

__attribute__((destructor)) static void finish(void) {
#pragma omp target exit data map(release: tidied)
}
