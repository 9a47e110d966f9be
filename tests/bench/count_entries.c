/* Preloaded in front of libomptarget. From the program's call of __tgt_set_info_flag on, it counts
   the entries that the runtime is given to walk, and at exit prints their number and the heap bytes
   per entry that the program held when it made its first call. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static long entries, heap_at_start, heap_per_entry;

static long heap_in_use(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

static void count(long length, int walks) {
  /* After the first call, the runtime's own tables are on the heap too. */
  if (entries == 0 && length > 0)
    heap_per_entry = (heap_in_use() - heap_at_start) / length;
  entries += length * walks;
}

void __tgt_set_info_flag(uint32_t flags) {
  NEXT(__tgt_set_info_flag)(flags);
  entries = 0;
  heap_at_start = heap_in_use();
}

struct KernelArgs { uint32_t version, length; };

int __tgt_target_kernel(void *ident, int64_t device, int teams, int threads, void *region,
                        struct KernelArgs *args) {
  count(args->length, 2); /* Before the kernel and after it. */
  return NEXT(__tgt_target_kernel)(ident, device, teams, threads, region, args);
}

#define DATA_CALL(function) \
  void function(void *ident, int64_t device, int length, void *bases, void *begins, void *sizes, \
                void *types, void *names, void *mappers) { \
    count(length, 1); \
    NEXT(function)(ident, device, length, bases, begins, sizes, types, names, mappers); \
  }

DATA_CALL(__tgt_target_data_begin_mapper)
DATA_CALL(__tgt_target_data_end_mapper)
DATA_CALL(__tgt_target_data_update_mapper)

void __tgt_push_mapper_component(void *list, void *base, void *begin, int64_t size, int64_t type,
                                 void *name) {
  count(1, 1);
  NEXT(__tgt_push_mapper_component)(list, base, begin, size, type, name);
}

__attribute__((destructor)) static void report(void) { printf("%ld %ld\n", entries, heap_per_entry); }
