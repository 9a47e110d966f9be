/* Stands between a workload and the runtime. While `is_counting`, prints what the stand-in CUDA
   driver does for each directive: allocations, copies in, copies back and waits. */
#include <dlfcn.h>
#include <stdio.h>

#include "../drivers/gpu.h"

int is_counting;

static struct counts *counts(void) { return dlsym(dlopen("libcuda.so", RTLD_NOW), "gpu_counts"); }

static void print_since(const struct counts *before) {
  const struct counts *now = counts();
#define MORE(count) (now->count - before->count)
  if (is_counting)
    printf("%ld %ld %ld %ld\n", MORE(allocations) + MORE(pinned_allocations), MORE(copies_in),
           MORE(copies_out), MORE(waits));
}

int __tgt_target_kernel(void *, long, int, int, void *, void *);
int counted__tgt_target_kernel(void *place, long device, int teams, int threads, void *id, void *arguments) {
  struct counts before = *counts();
  int status = __tgt_target_kernel(place, device, teams, threads, id, arguments);
  return print_since(&before), status;
}

#define COUNTED(function) \
  void function(void *, long, int, void *, void *, void *, void *, void *, void *); \
  void counted##function(void *place, long device, int length, void *bases, void *begins, \
                         void *sizes, void *types, void *names, void *mappers) { \
    struct counts before = *counts(); \
    function(place, device, length, bases, begins, sizes, types, names, mappers); \
    print_since(&before); \
  }

COUNTED(__tgt_target_data_begin_mapper)
COUNTED(__tgt_target_data_end_mapper)
COUNTED(__tgt_target_data_update_mapper)
