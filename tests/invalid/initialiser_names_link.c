/* A `link` variable has no device address until it is mapped. */
int depth;
int *gauge = &depth; /* error */
#pragma omp declare target enter(gauge) link(depth)

int main(void) { return 0; }
