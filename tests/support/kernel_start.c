/* Flang calls these in kernels for the host plugin too, which has no device runtime. */
int __kmpc_target_init(void *kernel, void *launch) { return -1; }
void __kmpc_target_deinit(void) {}
