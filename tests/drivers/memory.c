/* Device memory: separate from the host's, poisoned when fresh, and counted. */
#define _GNU_SOURCE
#include "gpu.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POISON = 0xA5, ALIGNMENT = 256 };

/* No host address has this bit, so the host faults on a device address. Addresses are never used
   twice and have gaps between them, so a stale or overrunning pointer lands in no block. */
#define DEVICE_BIT (UINT64_C(1) << 60)
static uintptr_t next_address = DEVICE_BIT;

struct block {
  uintptr_t address;
  size_t size;
  char *bytes;
  int device;
};

/* A search tree. The programs under test call the runtime from one thread. */
static void *blocks;

struct counts gpu_counts;

void gpu_fault(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("stand-in GPU: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs("\n", stderr);
  va_end(arguments);
  abort();
}

const char *gpu_arch(void) {
  static char arch[16];
  const char *list = getenv("STANDIN_ARCH"), *own = list ? strstr(list, gpu_prefix) : NULL;
  if (own) sscanf(own, "%15[^,]", arch);
  return arch;
}

int gpu_count(void) { return *gpu_arch() ? 4 : 0; }

/* Overlapping blocks compare equal, so looking up one byte finds the block around it. */
static int compare(const void *left, const void *right) {
  const struct block *a = left, *b = right;
  return a->address + a->size <= b->address ? -1 : b->address + b->size <= a->address;
}

static struct block *find(const void *address) {
  struct block key = {.address = (uintptr_t)address, .size = 1};
  struct block **found = tfind(&key, &blocks, compare);
  return found ? *found : NULL;
}

static void insert(struct block block) {
  struct block *copy = malloc(sizeof block);
  *copy = block;
  tsearch(copy, &blocks, compare);
}

void *gpu_allocate(int device, size_t size) {
  size_t rounded = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  char *bytes = aligned_alloc(ALIGNMENT, rounded);
  if (!bytes) return NULL;
  memset(bytes, POISON, size);
  uintptr_t address = next_address;
  next_address += rounded + ALIGNMENT;
  insert((struct block){address, size, bytes, device});
  gpu_counts.allocations++;
  return (void *)address;
}

void gpu_free(void *address) {
  struct block *block = find(address);
  if (!block || block->address != (uintptr_t)address) gpu_fault("%p was not allocated", address);
  free(block->bytes);
  gpu_remove_segment(address);
  gpu_counts.frees++;
}

void gpu_add_segment(int device, void *start, size_t size) {
  insert((struct block){(uintptr_t)start, size, start, device});
}

void gpu_remove_segment(void *start) {
  struct block *block = find(start);
  tdelete(block, &blocks, compare);
  free(block);
}

bool gpu_owns(const void *address) { return ((uintptr_t)address & DEVICE_BIT) || find(address); }

void *gpu_locate(int device, const void *address, size_t size) {
  const struct block *block = find(address);
  if (!block || (device >= 0 && block->device != device)) return NULL;
  size_t offset = (uintptr_t)address - block->address;
  return size <= block->size - offset ? block->bytes + offset : NULL;
}

static void *copied_range(const void *address, size_t size) {
  void *bytes = gpu_locate(-1, address, size);
  if (!bytes) gpu_fault("a copy of %zu bytes at %p leaves device memory", size, address);
  return bytes;
}

void gpu_copy_in(void *to, const void *from, size_t size) {
  if (size) memcpy(copied_range(to, size), from, size);
  gpu_counts.copies_in++;
  gpu_counts.bytes_in += size;
}

void gpu_copy_out(void *to, const void *from, size_t size) {
  if (size) memcpy(to, copied_range(from, size), size);
  gpu_counts.copies_out++;
  gpu_counts.bytes_out += size;
}

void gpu_copy_across(void *to, const void *from, size_t size) {
  if (size) memmove(copied_range(to, size), copied_range(from, size), size);
}

__attribute__((destructor)) static void write_counts(void) {
  const char *path = getenv("STANDIN_COUNTS");
  if (!path || gpu_counts.launches + gpu_counts.allocations == 0) return;
  FILE *file = fopen(path, "w");
  if (!file) gpu_fault("cannot write %s", path);
#define WRITE(count) fprintf(file, #count " %ld\n", gpu_counts.count)
  WRITE(launches), WRITE(threads), WRITE(allocations), WRITE(frees);
  WRITE(copies_in), WRITE(copies_out), WRITE(bytes_in), WRITE(bytes_out);
  fclose(file);
}
