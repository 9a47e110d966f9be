/* Directives work in the handlers that run after a thread's, or the program's, own variables went. */
#include "half.h"
#include <pthread.h>

/* What C++ registers the destructor of a `thread_local` with. */
int __cxa_thread_atexit_impl(void (*)(void *), void *, void *);
extern void *__dso_handle;

static const Half *half;
static double cells[8];

static void handler(void *unused) {
  maps_for(half, half);
  half->increment(cells);
}

static void *thread(void *key) {
  /* Handlers run in reverse, so this one follows any that the directives register. */
  __cxa_thread_atexit_impl(handler, NULL, &__dso_handle);
  pthread_setspecific(*(pthread_key_t *)key, cells);
  handler(NULL);
  return NULL;
}

static void at_exit(void) {
  handler(NULL);
  REQUIRE(cells[0] == 0);
  half->leave(cells);
  printf("%g\n", cells[0]);
}

int main(int count, char **paths) {
  /* Keys are destroyed in order, and after its own libomp crashes when asked for the default device. */
  pthread_key_t key;
  REQUIRE(!pthread_key_create(&key, handler));
  half = half_of(load(paths[1]));
  atexit(at_exit);
  half->enter(cells);
  handler(NULL);
  pthread_t id;
  REQUIRE(!pthread_create(&id, NULL, thread, &key) && !pthread_join(id, NULL));
}
