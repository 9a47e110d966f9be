/* The array of a workload that times one large copy: in, or back with -DBACK. */
#include <stdlib.h>
#include <string.h>

#ifndef BACK
#define BACK 0
#endif

static long *words, count;

static size_t bytes(void) { return count * sizeof *words; }

static void choose_count(void) {
  const char *mib = getenv("COPY_MIB");
  count = ((mib ? atol(mib) : 1) << 20) / sizeof *words;
}

static void fill(void) {
  for (long i = 0; i < count; i++) words[i] = i;
}

static void erase(void) { memset(words, 0, bytes()); }

static int is_filled(void) {
  for (long i = 0; i < count; i++)
    if (words[i] != i) return 0;
  return 1;
}
