/* Queued work. It runs as late as it may: on the thread that waits for it, and no further than
   that wait needs. So whatever is read too early or released too early goes wrong on every run. */
#include "gpu.h"

#include <pthread.h>
#include <stdlib.h>

struct work {
  struct work *next;
  void (*run)(void *data);
  void *data;
};

/* Guards every stream's list. No work runs under it, so other threads go on queueing and waiting. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;

void stream_add(struct stream *stream, void (*run)(void *data), void *data) {
  struct work *work = BOXED(struct work, NULL, run, data);
  pthread_mutex_lock(&lock);
  *(stream->first ? &stream->last->next : &stream->first) = work;
  stream->last = work;
  stream->added++;
  pthread_mutex_unlock(&lock);
}

static void run_first(struct stream *stream) {
  struct work *work = stream->first;
  if (!work) gpu_fault("a wait would never end");
  stream->first = work->next;
  stream->is_running = true;
  pthread_mutex_unlock(&lock);
  work->run(work->data);
  free(work);
  pthread_mutex_lock(&lock);
  stream->is_running = false;
  stream->finished++;
  pthread_cond_broadcast(&progress);
}

bool stream_run_until(struct stream *stream, bool (*is_reached)(const void *goal), const void *goal) {
  if (is_reached(goal)) return false;
  pthread_mutex_lock(&lock);
  while (!is_reached(goal))
    if (stream->is_running) pthread_cond_wait(&progress, &lock);
    else run_first(stream);
  pthread_mutex_unlock(&lock);
  return true;
}
