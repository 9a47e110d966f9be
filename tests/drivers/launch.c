/* Runs a twin's kernel, and provides what a twin calls in place of the GPU's instructions. */
#include "gpu.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_THREADS = 1024 };

struct launch {
  int device;
  const struct twin_kernel *kernel;
  uint32_t blocks, threads;
  char *arguments;
  size_t argument_bytes;
  /* The rest is set while it runs. */
  uint32_t block, thread;
  const char *stack_top;
};

/* Kernels run one at a time. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct launch running;

static void run_launch(void *launch) {
  pthread_mutex_lock(&lock);
  running = *(struct launch *)launch;
  running.stack_top = __builtin_frame_address(0);
  /* Backwards, to show up a kernel that needs its threads to run in order. */
  for (running.block = running.blocks; running.block-- > 0;)
    for (running.thread = running.threads; running.thread-- > 0;) running.kernel->run(running.arguments);
  free(running.arguments), free(launch);
  pthread_mutex_unlock(&lock);
}

void gpu_launch(struct stream *stream, int device, const struct twin_kernel *kernel, uint32_t blocks,
                uint32_t threads, const void *arguments, size_t argument_bytes) {
  if (blocks == 0 || threads == 0 || threads > MAX_THREADS)
    gpu_fault("a launch asks for %u blocks of %u threads", blocks, threads);
  if (argument_bytes < kernel->argument_bytes) gpu_fault("a launch has too few arguments");
  gpu_counts.launches++;
  gpu_counts.threads += (long)blocks * threads;
  stream_add(stream, run_launch,
             BOXED(struct launch, device, kernel, blocks, threads,
                   gpu_duplicate(arguments, argument_bytes), .argument_bytes = argument_bytes));
}

uint32_t gpu_thread(void) { return running.thread; }
uint32_t gpu_threads(void) { return running.threads; }
uint32_t gpu_block(void) { return running.block; }
uint32_t gpu_blocks(void) { return running.blocks; }

/* AMDGPU's implicit arguments follow the ones that the kernel declares. */
const void *gpu_implicit_arguments(void) { return running.arguments + running.kernel->argument_bytes; }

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
