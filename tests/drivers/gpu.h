/* The pretend GPUs behind both stand-in drivers.

   libomptarget's real CUDA and AMDGPU plugins load cuda.c or hsa.c in place of the vendor's driver.
   Symbols and parameter sizes come from the real image. The code that runs is the image's "twin":
   the same LLVM IR compiled for the CPU, with every memory access sent through gpu_access. It is
   read from the file PROGRAM.nvptx or PROGRAM.amdgpu, beside the running program.

   Environment:
     STANDIN_ARCH      the processors present, at most one for each driver: `sm_90,gfx90a`
     STANDIN_COUNTS    a file that gets the counts of driver calls at exit */
#ifndef GPU_H
#define GPU_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Prints the message and aborts. */
_Noreturn void gpu_fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Defines a function that a plugin looks up and these programs never reach. */
#define NEVER_CALLED(name) void name(void) { gpu_fault(#name " is not implemented"); }

/* Each driver defines this: how its processors' names start. */
extern const char gpu_prefix[];
/* This driver's processor, or "" if it has none. */
const char *gpu_arch(void);
/* Four, like the host plugin, or none. */
int gpu_count(void);

/* memory.c */

struct counts {
  long launches, threads, allocations, frees, copies_in, copies_out, bytes_in, bytes_out;
};
extern struct counts gpu_counts;

/* The result is filled with poison, and faults if the host touches it. */
void *gpu_allocate(int device, size_t size);
void gpu_free(void *address);
/* Makes a loaded twin's variables and constants part of a device's memory, or takes them out. */
void gpu_add_segment(int device, void *start, size_t size);
void gpu_remove_segment(void *start);
/* Where the host finds `size` bytes of device memory, or null if they are not in one block.
   A device of -1 stands for any. */
void *gpu_locate(int device, const void *address, size_t size);
bool gpu_owns(const void *address);
void gpu_copy_in(void *to, const void *from, size_t size);
void gpu_copy_out(void *to, const void *from, size_t size);
void gpu_copy_across(void *to, const void *from, size_t size);

/* module.c */

/* An image on one device. */
struct module {
  int device;
  const Elf64_Ehdr *image;
  void *twin;
  int twin_file;
  void *twin_start;
};

/* What a twin exports for each kernel, as KERNEL.twin. */
struct twin_kernel {
  void (*run)(const void *arguments);
  uint64_t argument_bytes;
};

struct module *module_load(int device, const void *image, const char *twin_suffix);
void module_unload(struct module *module);
/* These three look in the real image, and give null for a name that it lacks. */
const Elf64_Sym *module_symbol(const struct module *module, const char *name);
const void *module_section(const struct module *module, const char *name, size_t *size);
void *module_variable(const struct module *module, const char *name, size_t *size);
const void *module_symbol_bytes(const struct module *module, const Elf64_Sym *symbol);
const struct twin_kernel *module_kernel(const struct module *module, const char *name);

/* launch.c */

/* Runs the kernel once for each thread of the grid. */
void gpu_launch(int device, const struct twin_kernel *kernel, uint32_t blocks, uint32_t threads,
                const void *arguments, size_t argument_bytes);

#endif
