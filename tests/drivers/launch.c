/* Runs a twin's kernel, and provides what a twin calls in place of the GPU's instructions. */
#include "gpu.h"

enum { MAX_THREADS = 1024 };

static struct {
  int device;
  uint32_t block, blocks, thread, threads;
  const char *arguments;
  size_t argument_bytes, explicit_bytes;
  const char *stack_top;
} running;

void gpu_launch(int device, const struct twin_kernel *kernel, uint32_t blocks, uint32_t threads,
                const void *arguments, size_t argument_bytes) {
  if (blocks == 0 || threads == 0 || threads > MAX_THREADS)
    gpu_fault("a launch asks for %u blocks of %u threads", blocks, threads);
  if (argument_bytes < kernel->argument_bytes) gpu_fault("a launch has too few arguments");
  running.device = device;
  running.blocks = blocks;
  running.threads = threads;
  running.arguments = arguments;
  running.argument_bytes = argument_bytes;
  running.explicit_bytes = kernel->argument_bytes;
  running.stack_top = __builtin_frame_address(0);
  /* Backwards, to show up a kernel that needs its threads to run in order. */
  for (running.block = blocks; running.block-- > 0;)
    for (running.thread = threads; running.thread-- > 0;) kernel->run(arguments);
  gpu_counts.launches++;
  gpu_counts.threads += (long)blocks * threads;
}

uint32_t gpu_thread(void) { return running.thread; }
uint32_t gpu_threads(void) { return running.threads; }
uint32_t gpu_block(void) { return running.block; }
uint32_t gpu_blocks(void) { return running.blocks; }

/* AMDGPU's implicit arguments follow the ones that the kernel declares. */
const void *gpu_implicit_arguments(void) { return running.arguments + running.explicit_bytes; }

static bool within(const char *address, size_t size, const char *start, const char *end) {
  return address >= start && address <= end && size <= (size_t)(end - address);
}

bool gpu_is_on_stack(const char *address) {
  return within(address, 1, __builtin_frame_address(0), running.stack_top);
}

/* Returns the host address to use for a kernel's load or store. A kernel may touch its own stack,
   its arguments and its device's memory, at the alignment that its code claims. */
void *gpu_access(char *address, size_t size, size_t alignment) {
  if ((uintptr_t)address % alignment)
    gpu_fault("a kernel touches %p, which is not aligned to %zu bytes", (void *)address, alignment);
  if (size == 0 || gpu_is_on_stack(address) ||
      within(address, size, running.arguments, running.arguments + running.argument_bytes))
    return address;
  void *bytes = gpu_locate(running.device, address, size);
  if (!bytes)
    gpu_fault("a kernel touches %zu bytes at %p, outside the memory of device %d", size,
              (void *)address, running.device);
  return bytes;
}

void *gpu_atomic_access(char *address, size_t size, size_t alignment) {
  bool is_nvidia = gpu_prefix[0] == 's';
  if (is_nvidia && gpu_is_on_stack(address)) gpu_fault("PTX has no atomic update of the stack");
  return gpu_access(address, size, alignment);
}
