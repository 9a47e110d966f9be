// The image of run.c: one kernel, for either order that the planner may give its parameters.

long resident = 5;

void add_0(void *runtime, long *x, long amount) {
  (void)runtime;
  *x += amount + resident;
}

void add_1(void *runtime, long amount, long *x) { add_0(runtime, x, amount); }
