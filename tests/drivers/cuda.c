/* A stand-in for libcuda.so: the part of the CUDA driver API that libomptarget 22 uses.
   Every call finishes before it returns, so streams and events have nothing to do. */
#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_FOUND = 500 } result;

/* Devices. A context is its device's number plus one. */

const char gpu_prefix[] = "sm_";
static _Thread_local int current_device;

result cuDeviceGetCount(int *count) { return *count = gpu_count(), SUCCESS; }
result cuDeviceGet(int *device, int ordinal) { return *device = ordinal, SUCCESS; }
result cuDevicePrimaryCtxRetain(intptr_t *context, int device) { return *context = device + 1, SUCCESS; }
result cuCtxSetCurrent(intptr_t context) { return current_device = context - 1, SUCCESS; }
result cuCtxGetLimit(size_t *value, int limit) { return *value = 1024, SUCCESS; }
result cuDeviceCanAccessPeer(int *can, int device, int peer) { return *can = 1, SUCCESS; }
result cuGetErrorString(result code, const char **text) { return *text = "stand-in error", SUCCESS; }

result cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
  *flags = 0, *active = 0;
  return SUCCESS;
}

result cuDeviceGetUuid(unsigned char uuid[16], int device) {
  /* The plugin stops at the first zero byte. */
  memset(uuid, 0, 16);
  uuid[0] = 0xA0 + device;
  return SUCCESS;
}

result cuDeviceGetAttribute(int *value, int attribute, int device) {
  enum {
    BLOCK_THREADS = 1, BLOCK_WIDTH = 2, GRID_WIDTH = 5, SHARED_MEMORY = 8, WARP_SIZE = 10,
    PROCESSORS = 16, PROCESSOR_THREADS = 39, MAJOR = 75, MINOR = 76
  };
  int capability = atoi(gpu_arch() + strlen(gpu_prefix));
  switch (attribute) {
  case BLOCK_THREADS:
  case BLOCK_WIDTH: return *value = 1024, SUCCESS;
  case GRID_WIDTH: return *value = INT32_MAX, SUCCESS;
  case SHARED_MEMORY: return *value = 48 << 10, SUCCESS;
  case WARP_SIZE: return *value = 32, SUCCESS;
  case PROCESSORS: return *value = 132, SUCCESS;
  case PROCESSOR_THREADS: return *value = 2048, SUCCESS;
  case MAJOR: return *value = capability / 10, SUCCESS;
  case MINOR: return *value = capability % 10, SUCCESS;
  default: return INVALID_VALUE;
  }
}

/* Memory */

result cuMemAlloc_v2(void **address, size_t size) {
  *address = gpu_allocate(current_device, size);
  return *address ? SUCCESS : OUT_OF_MEMORY;
}

result cuMemFree_v2(void *address) { return gpu_free(address), SUCCESS; }

result cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t size, void *stream) {
  return gpu_copy_in(to, from, size), SUCCESS;
}

result cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t size, void *stream) {
  return gpu_copy_out(to, from, size), SUCCESS;
}

result cuMemcpyDtoDAsync_v2(void *to, const void *from, size_t size, void *stream) {
  return gpu_copy_across(to, from, size), SUCCESS;
}

result cuMemcpyPeerAsync(void *to, intptr_t to_context, const void *from, intptr_t from_context,
                         size_t size, void *stream) {
  return gpu_copy_across(to, from, size), SUCCESS;
}

/* Modules and kernels */

struct function {
  int device;
  const struct twin_kernel *twin;
  size_t parameter_bytes;
  uint32_t max_threads;
};

result cuModuleLoadDataEx(struct module **module, const void *image, unsigned option_count,
                          void *options, void *values) {
  return *module = module_load(current_device, image, "nvptx"), SUCCESS;
}

result cuModuleUnload(struct module *module) { return module_unload(module), SUCCESS; }

result cuModuleGetGlobal_v2(void **address, size_t *size, struct module *module, const char *name) {
  *address = module_variable(module, name, size);
  return *address ? SUCCESS : NOT_FOUND;
}

/* A cubin describes a kernel in the section .nv.info.KERNEL, as a run of these records. */
struct attribute {
  uint8_t format, tag;
  uint16_t value; /* in the SIZED format, the length of `payload` */
  uint32_t payload[];
};
enum { SIZED = 4, TAG_MAX_THREADS = 0x05, TAG_PARAMETER_BYTES = 0x19 };

result cuModuleGetFunction(struct function **function, struct module *module, const char *name) {
  char section[sizeof ".nv.info." + strlen(name)];
  size_t size;
  const char *info = module_section(module, strcat(strcpy(section, ".nv.info."), name), &size);
  if (!info) return NOT_FOUND;
  struct function *found = *function = malloc(sizeof *found);
  *found = (struct function){module->device, module_kernel(module, name), .max_threads = 1024};
  for (size_t offset = 0; offset < size;) {
    const struct attribute *attribute = (const void *)(info + offset);
    if (attribute->tag == TAG_PARAMETER_BYTES) found->parameter_bytes = attribute->value;
    if (attribute->tag == TAG_MAX_THREADS) found->max_threads = attribute->payload[0];
    offset += sizeof *attribute + (attribute->format == SIZED ? attribute->value : 0);
  }
  return SUCCESS;
}

/* The plugin asks only for the most threads in a block. */
result cuFuncGetAttribute(int *value, int attribute, const struct function *function) {
  return *value = function->max_threads, SUCCESS;
}

result cuFuncGetParamInfo(const struct function *function, size_t index, size_t *offset, size_t *size) {
  if (index * 8 >= function->parameter_bytes) return INVALID_VALUE;
  *offset = index * 8, *size = 8;
  return SUCCESS;
}

/* The plugin passes the arguments as `extra = {1, buffer, 2, &size, 0}`. */
result cuLaunchKernel(const struct function *function, unsigned blocks, unsigned blocks_y,
                      unsigned blocks_z, unsigned threads, unsigned threads_y, unsigned threads_z,
                      unsigned shared_bytes, void *stream, void **parameters, void **extra) {
  size_t size = *(size_t *)extra[3];
  if (size != function->parameter_bytes || threads > function->max_threads ||
      blocks_y * blocks_z * threads_y * threads_z != 1)
    return INVALID_VALUE;
  gpu_launch(function->device, function->twin, blocks, threads, extra[1], size);
  return SUCCESS;
}

/* The plugin takes a null stream or event for one that does not exist. */
result cuStreamCreate(intptr_t *stream, unsigned flags) { return *stream = 1, SUCCESS; }
result cuEventCreate(intptr_t *event, unsigned flags) { return *event = 1, SUCCESS; }

#define NOTHING_TO_DO(name) result name(void) { return SUCCESS; }
NOTHING_TO_DO(cuInit)
NOTHING_TO_DO(cuCtxEnablePeerAccess)
NOTHING_TO_DO(cuCtxSetLimit)
NOTHING_TO_DO(cuDevicePrimaryCtxRelease_v2)
NOTHING_TO_DO(cuDevicePrimaryCtxSetFlags_v2)
NOTHING_TO_DO(cuEventDestroy)
NOTHING_TO_DO(cuEventQuery)
NOTHING_TO_DO(cuEventRecord)
NOTHING_TO_DO(cuEventSynchronize)
NOTHING_TO_DO(cuStreamDestroy_v2)
NOTHING_TO_DO(cuStreamQuery)
NOTHING_TO_DO(cuStreamSynchronize)
NOTHING_TO_DO(cuStreamWaitEvent)

/* The plugin finds no device unless all of these exist. */
NEVER_CALLED(cuCtxGetDevice)
NEVER_CALLED(cuDeviceGetName)
NEVER_CALLED(cuDeviceTotalMem_v2)
NEVER_CALLED(cuDriverGetVersion)
NEVER_CALLED(cuFuncSetAttribute)
NEVER_CALLED(cuLaunchHostFunc)
NEVER_CALLED(cuMemAllocAsync)
NEVER_CALLED(cuMemAllocHost_v2)
NEVER_CALLED(cuMemAllocManaged)
NEVER_CALLED(cuMemFreeAsync)
NEVER_CALLED(cuMemFreeHost)
NEVER_CALLED(cuMemcpyDtoH_v2)
NEVER_CALLED(cuMemcpyHtoD_v2)
NEVER_CALLED(cuMemsetD8Async)
NEVER_CALLED(cuMemsetD16Async)
NEVER_CALLED(cuMemsetD32Async)
NEVER_CALLED(cuMemsetD2D8Async)
NEVER_CALLED(cuMemsetD2D16Async)
NEVER_CALLED(cuMemsetD2D32Async)
NEVER_CALLED(cuOccupancyMaxPotentialBlockSize)
NEVER_CALLED(cuStreamAddCallback)
