/* A task runs at once, with its own copy of each local that its team does not share. */
int main(void) {
  int shared = 1, copied = 1, seen = 0;
#pragma omp parallel
#pragma omp single
  {
    int own = 1;
#pragma omp task depend(out: shared)
    shared += own++;
#pragma omp target map(shared) depend(inout: shared) nowait
    shared *= 10 + own;
#pragma omp taskwait
  }
#pragma omp task shared(seen)
  seen = ++copied;
#pragma omp taskwait
  return !(shared == 22 && copied == 1 && seen == 2);
}
