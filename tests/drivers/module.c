/* A loaded image: the real ELF file for its symbols, and the twin for its code and variables. */
#define _GNU_SOURCE
#include "gpu.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* The loader shares one file among all who open it, and each device needs its own variables. */
static int private_copy_of_twin(const char *suffix) {
  char *program = realpath("/proc/self/exe", NULL), path[PATH_MAX];
  snprintf(path, sizeof path, "%s.%s", program, suffix);
  free(program);
  int original = open(path, O_RDONLY), copy = memfd_create("twin", 0);
  if (original < 0 || sendfile(copy, original, NULL, INT_MAX) < 0) gpu_fault("cannot read %s", path);
  close(original);
  return copy;
}

struct module *module_load(int device, const void *image, const char *twin_suffix) {
  struct module *module = malloc(sizeof *module);
  *module = (struct module){device, image, .twin_file = private_copy_of_twin(twin_suffix)};
  char path[64];
  snprintf(path, sizeof path, "/proc/self/fd/%d", module->twin_file);
  /* Deep binding keeps the twin to its own variables, and to this driver when both are loaded. */
  module->twin = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
  if (!module->twin) gpu_fault("%s", dlerror());

  struct dl_find_object extent;
  if (_dl_find_object(dlsym(module->twin, "twin_marker"), &extent)) gpu_fault("not a twin");
  module->twin_start = extent.dlfo_map_start;
  gpu_add_segment(device, module->twin_start, (char *)extent.dlfo_map_end - (char *)module->twin_start);
  return module;
}

void module_unload(struct module *module) {
  gpu_remove_segment(module->twin_start);
  dlclose(module->twin);
  close(module->twin_file);
  free(module);
}

static const void *at(const struct module *module, size_t offset) {
  return (const char *)module->image + offset;
}

static const Elf64_Shdr *section(const struct module *module, size_t index) {
  return (const Elf64_Shdr *)at(module, module->image->e_shoff) + index;
}

static const char *string(const struct module *module, size_t table, size_t offset) {
  return at(module, section(module, table)->sh_offset + offset);
}

static const Elf64_Shdr *section_named(const struct module *module, const char *name) {
  for (size_t index = 0; index < module->image->e_shnum; index++) {
    const Elf64_Shdr *header = section(module, index);
    if (strcmp(string(module, module->image->e_shstrndx, header->sh_name), name) == 0) return header;
  }
  return NULL;
}

const void *module_section(const struct module *module, const char *name, size_t *size) {
  const Elf64_Shdr *header = section_named(module, name);
  if (!header) return NULL;
  *size = header->sh_size;
  return at(module, header->sh_offset);
}

const Elf64_Sym *module_symbol(const struct module *module, const char *name) {
  const Elf64_Shdr *table = section_named(module, ".dynsym");
  if (!table) table = section_named(module, ".symtab");
  const Elf64_Sym *symbols = at(module, table->sh_offset);
  for (const Elf64_Sym *symbol = symbols; symbol < symbols + table->sh_size / sizeof *symbol; symbol++)
    if (symbol->st_shndx != SHN_UNDEF && strcmp(string(module, table->sh_link, symbol->st_name), name) == 0)
      return symbol;
  return NULL;
}

const void *module_symbol_bytes(const struct module *module, const Elf64_Sym *symbol) {
  const Elf64_Shdr *home = section(module, symbol->st_shndx);
  return at(module, home->sh_offset + symbol->st_value - home->sh_addr);
}

static void *twin_symbol(const struct module *module, const char *name, const char *suffix) {
  char symbol[strlen(name) + strlen(suffix) + 1];
  void *address = dlsym(module->twin, strcat(strcpy(symbol, name), suffix));
  if (!address) gpu_fault("the image has %s, but its twin does not", name);
  return address;
}

void *module_variable(const struct module *module, const char *name, size_t *size) {
  const Elf64_Sym *symbol = module_symbol(module, name);
  if (!symbol) return NULL;
  *size = symbol->st_size;
  return twin_symbol(module, name, "");
}

const struct twin_kernel *module_kernel(const struct module *module, const char *name) {
  return twin_symbol(module, name, ".twin");
}
