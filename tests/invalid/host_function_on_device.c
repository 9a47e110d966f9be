/* A region cannot call a function that exists only on the host. */
int on_host(void) { return 1; }
#pragma omp declare target enter(on_host) device_type(host)

int main(void) {
  int x = 0;
#pragma omp target map(from: x)
  x = on_host(); /* error */
  return 0;
}
