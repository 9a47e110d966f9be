# Builds and installs the C API and the runtime. docs/c-api.md describes the variables.

PREFIX ?= /usr/local
LIBDIR = $(PREFIX)/lib
LLVM = yes
PROFILE = release
LLVM_CONFIG ?= $(if $(LLVM_SYS_221_PREFIX),$(LLVM_SYS_221_PREFIX)/bin/llvm-config,llvm-config-22)
OFFLOAD_LIBDIR = $(shell $(LLVM_CONFIG) --libdir 2>/dev/null)

CAPI_VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
# Before 1.0, each minor version may change the ABI.
CAPI_SONAME = libomp_map.so.$(basename $(CAPI_VERSION))
CAPI_BUILT = $(CARGO_TARGET_DIR)/$(patsubst dev,debug,$(PROFILE))
CAPI_LIB = $(DESTDIR)$(LIBDIR)
# The copies that the tests and examples use.
CAPI_TEST = $(abspath $(CARGO_TARGET_DIR))/debug/installed

ifeq ($(LLVM),yes)
CAPI_CFLAGS = -DOMP_MAP_LLVM -I$(shell $(LLVM_CONFIG) --includedir)
CAPI_LIBS = -L$(shell $(LLVM_CONFIG) --libdir) $(shell $(LLVM_CONFIG) --link-shared --libs)
CAPI_PRIVATE_LIBS = -lstdc++ -lffi
else ifeq ($(LLVM),no)
CAPI_FEATURES = --no-default-features
else
$(error LLVM must be yes or no)
endif

# pkg-config needs an absolute path, with its spaces escaped.
capi_path = $(shell realpath --canonicalize-missing --no-symlinks -- '$(1)' | sed 's/ /\\ /g')

define CAPI_PC_TEXT
prefix=$(call capi_path,$(PREFIX))
libdir=$(call capi_path,$(LIBDIR))

Name: omp-map
Description: Lowers OpenMP map clauses to calls of the LLVM offload runtime
Version: $(CAPI_VERSION)
Cflags: -I$${prefix}/include $(CAPI_CFLAGS)
Libs: -L$${libdir} -lomp_map $(CAPI_LIBS)
Libs.private: -lpthread -ldl -lm $(CAPI_PRIVATE_LIBS)
endef

search_and_rpath = -L$(1) -Wl,-rpath,$(1)

# The same line as `link::arguments` gives, whose comments explain it.
define RUNTIME_PC_TEXT
prefix=$(call capi_path,$(PREFIX))
libdir=$(call capi_path,$(LIBDIR))

Name: omp-map-rt
Description: The runtimes that code emitted by omp-map links with
Version: $(CAPI_VERSION)
Libs: $(call search_and_rpath,$${libdir}) \
  $(if $(OFFLOAD_LIBDIR),$(call search_and_rpath,$(call capi_path,$(OFFLOAD_LIBDIR)))) \
  -Wl,--allow-shlib-undefined,--push-state,--no-as-needed \
  -lomp_map_rt -l:libomptarget.so.22.1 -l:libomp.so.5 -Wl,--pop-state
endef

.PHONY: install install-for-tests header

install: export CAPI_PC = $(CAPI_PC_TEXT)
install: export RUNTIME_PC = $(RUNTIME_PC_TEXT)
install:
	$(CARGO) build --locked --package omp-map-rt --profile $(PROFILE)
	$(CARGO) rustc --locked --package omp-map-capi --lib --profile $(PROFILE) $(CAPI_FEATURES) \
	  -- -C 'link-arg=-Wl,-soname,$(CAPI_SONAME),-rpath,$$ORIGIN'
	install -D -m 644 src/capi/include/omp_map.h '$(DESTDIR)$(PREFIX)/include/omp_map.h'
	install -D -m 644 '$(CAPI_BUILT)/libomp_map_c.a' '$(CAPI_LIB)/libomp_map.a'
	install -D -m 755 '$(CAPI_BUILT)/libomp_map_c.so' '$(CAPI_LIB)/$(CAPI_SONAME)'
	ln -sf $(CAPI_SONAME) '$(CAPI_LIB)/libomp_map.so'
	install -D -m 755 '$(CAPI_BUILT)/libomp_map_rt.so' '$(CAPI_LIB)/libomp_map_rt.so'
	install -d '$(CAPI_LIB)/pkgconfig'
	printf '%s\n' "$$CAPI_PC" > '$(CAPI_LIB)/pkgconfig/omp-map.pc'
	printf '%s\n' "$$RUNTIME_PC" > '$(CAPI_LIB)/pkgconfig/omp-map-rt.pc'

install-for-tests:
	$(MAKE) install PROFILE=dev LLVM=no DESTDIR= PREFIX='$(CAPI_TEST)/plain'
	$(MAKE) install PROFILE=dev LLVM=yes DESTDIR= PREFIX='$(CAPI_TEST)/llvm'

header:
	header=$$(src/capi/header.sh) && printf '%s\n' "$$header" > src/capi/include/omp_map.h
