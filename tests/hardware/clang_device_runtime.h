/* Included before each program that Clang builds. Debian has no OpenMP device runtime for Clang 22,
   and a region that runs on one thread calls only these two functions of it. */
#ifdef __NVPTX__
#pragma omp begin declare target

/* The thread that gets -1 runs the region. */
int __kmpc_target_init(void *environment, void *launch) {
  return __nvvm_read_ptx_sreg_tid_x() == 0 ? -1 : 0;
}

void __kmpc_target_deinit(void) {}

#pragma omp end declare target
#endif
