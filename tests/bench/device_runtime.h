/* No device runtime for Clang 22 is packaged. These two let its one-thread regions run on a GPU. */
#ifdef __NVPTX__
#pragma omp begin declare target device_type(nohost)
__attribute__((used)) int __kmpc_target_init(void *kernel, void *launch) {
  return __nvvm_read_ptx_sreg_tid_x() == 0 ? -1 : 0;
}
__attribute__((used)) void __kmpc_target_deinit(void) {}
#pragma omp end declare target
#endif
