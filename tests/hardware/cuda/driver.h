/* What the programs of this folder use of the CUDA driver API: one stream on the first GPU. The
   driver is opened at run time, so building needs nothing of CUDA's. Its waits spin by default. */
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

static void *driver, *stream;

static void require(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "%s failed\n", what);
  exit(1);
}

static void *look_up(const char *name) {
  void *function = dlsym(driver, name);
  require(function != NULL, name);
  return function;
}

/* Calls a function whose parameters have the arguments' types. It is looked up only once. */
#define TRY(name, ...)                                  \
  ({                                                    \
    static int (*function)();                           \
    if (!function) function = (int (*)())look_up(#name); \
    function(__VA_ARGS__) == 0;                         \
  })
#define CALL(name, ...) require(TRY(name, __VA_ARGS__), #name)

static void start_gpu(void) {
  enum { NON_BLOCKING = 1 };
  int device;
  void *context;
  /* The name by which libomptarget opens it; `run` links that to libcuda.so.1. */
  require((driver = dlopen("libcuda.so", RTLD_NOW)) != NULL, "opening libcuda.so");
  CALL(cuInit, 0);
  CALL(cuDeviceGet, &device, 0);
  CALL(cuDevicePrimaryCtxRetain, &context, device);
  CALL(cuCtxSetCurrent, context);
  CALL(cuStreamCreate, &stream, NON_BLOCKING);
}

static void *allocate_on_device(size_t size) {
  void *address;
  CALL(cuMemAlloc_v2, &address, size);
  return address;
}

static void *allocate_pinned(size_t size) {
  void *address;
  CALL(cuMemAllocHost_v2, &address, size);
  return address;
}

static void copy_in(void *to, void *from, size_t size) { CALL(cuMemcpyHtoDAsync_v2, to, from, size, stream); }
static void copy_back(void *to, void *from, size_t size) { CALL(cuMemcpyDtoHAsync_v2, to, from, size, stream); }
static void wait_for_gpu(void) { CALL(cuStreamSynchronize, stream); }

static void *read_file(const char *path) {
  FILE *file = fopen(path, "rb");
  require(file && fseek(file, 0, SEEK_END) == 0, path);
  size_t size = ftell(file);
  void *bytes = malloc(size);
  rewind(file);
  require(fread(bytes, 1, size, file) == size, path);
  fclose(file);
  return bytes;
}

/* The kernel is in the first of the files PROGRAM.*.cubin that fits the GPU. */
static void *load_kernel(const char *name) {
  char *pattern;
  glob_t images;
  require(asprintf(&pattern, "%s.*.cubin", program_invocation_name) > 0, "asprintf");
  require(glob(pattern, 0, NULL, &images) == 0, "finding a cubin");
  void *module, *kernel;
  char **path = images.gl_pathv;
  while (*path && !TRY(cuModuleLoadDataEx, &module, read_file(*path), 0, NULL, NULL)) path++;
  require(*path != NULL, "loading a cubin");
  CALL(cuModuleGetFunction, &kernel, module, name);
  return kernel;
}

static void launch(void *kernel, int blocks, int threads, void *arguments, size_t size) {
  void *extra[] = {(void *)1, arguments, (void *)2, &size, NULL};
  CALL(cuLaunchKernel, kernel, blocks, 1, 1, threads, 1, 1, 0, stream, NULL, extra);
}
