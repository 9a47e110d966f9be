// The image of run.c.

long resident = 5;

void add(void *runtime, long amount, long *to) {
  (void)runtime;
  *to += amount + resident;
}
