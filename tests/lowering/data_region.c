/* A data region with `device`, `if` and a device address. */
void consume(float *on_device);

void stage(float *p, long n, int dev) {
#pragma omp target data map(tofrom: p[0:n]) use_device_ptr(p) device(dev) if(n > 64)
  consume(p);
}
