/* Copies. Addresses are looked up when a copy runs, so one that outlives its memory faults. */
#include "gpu.h"

#include <stdlib.h>
#include <string.h>

/* One end of a copy. */
struct place {
  enum { DEVICE, PINNED, PAGEABLE } kind;
  void *address;
};

struct copy {
  struct place to, from;
  size_t size;
  void *staged;
};

static struct place on_device(const void *address) { return (struct place){DEVICE, (void *)address}; }

static struct place on_host(const void *address) {
  if (gpu_owns(address)) gpu_fault("a copy takes %p for a host address", address);
  return (struct place){gpu_is_pinned(address) ? PINNED : PAGEABLE, (void *)address};
}

static void *bytes_at(struct place place, size_t size) {
  if (place.kind == PAGEABLE) return place.address;
  void *bytes = gpu_locate(place.kind == PINNED ? PINNED_HOST : ANY_DEVICE, place.address, size);
  if (!bytes)
    gpu_fault("a copy of %zu bytes at %p leaves %s memory", size, place.address,
              place.kind == PINNED ? "pinned" : "device");
  return bytes;
}

static void run_copy(void *data) {
  struct copy *copy = data;
  if (copy->size) memmove(bytes_at(copy->to, copy->size), bytes_at(copy->from, copy->size), copy->size);
  free(copy->staged), free(copy);
}

void gpu_copy_in(struct stream *stream, void *to, const void *from, size_t size, bool stages_pageable) {
  struct copy *copy = BOXED(struct copy, on_device(to), on_host(from), size, NULL);
  gpu_counts.copies_in++;
  gpu_counts.bytes_in += size;
  if (copy->from.kind == PAGEABLE) {
    gpu_counts.pageable_copies_in++;
    gpu_counts.pageable_bytes_in += size;
    if (stages_pageable) copy->from.address = copy->staged = gpu_duplicate(from, size);
  }
  stream_add(stream, run_copy, copy);
}

void gpu_copy_out(struct stream *stream, void *to, const void *from, size_t size) {
  struct copy *copy = BOXED(struct copy, on_host(to), on_device(from), size, NULL);
  gpu_counts.copies_out++;
  gpu_counts.bytes_out += size;
  if (copy->to.kind == PAGEABLE) {
    gpu_counts.pageable_copies_out++;
    gpu_counts.pageable_bytes_out += size;
  }
  stream_add(stream, run_copy, copy);
}

void gpu_copy_across(struct stream *stream, void *to, const void *from, size_t size) {
  stream_add(stream, run_copy, BOXED(struct copy, on_device(to), on_device(from), size, NULL));
}
