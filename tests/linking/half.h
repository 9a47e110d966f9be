/* What half.c exports, and the check that two halves have one table. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), _Exit(1)))

/* The cells are 8 doubles. */
typedef struct {
  void (*enter)(double *cells), (*increment)(double *cells), (*leave)(double *cells);
  int (*is_present)(const void *address);
  /* Increments the device's copy of `counter`, which starts at 40, and returns it. */
  int (*count)(void);
  const int *counter;
} Half;

extern const Half ours, other;

static inline void maps_for(const Half *mapper, const Half *user) {
  double cells[8] = {1};
  mapper->enter(cells);
  cells[0] = 100;
  user->increment(cells);
  REQUIRE(user->is_present(cells) && cells[0] == 100);
  user->leave(cells);
  REQUIRE(!mapper->is_present(cells) && cells[0] == 2);
}

static inline void share_a_table(const Half *a, const Half *b) {
  maps_for(a, b);
  maps_for(b, a);
  REQUIRE(a->is_present(b->counter) && b->is_present(a->counter));
  REQUIRE(a->count() == 41 && b->count() == 41);
}

/* An empty path names the program itself. */
static inline void *load(const char *path) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  if (!library)
    fprintf(stderr, "%s\n", dlerror());
  REQUIRE(library);
  return library;
}

static inline const Half *half_of(void *library) {
  const Half *half = dlsym(library, "ours");
  return half ? half : dlsym(library, "other");
}
