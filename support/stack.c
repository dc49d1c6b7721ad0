#include "support/stack.h"

typedef struct {
  bool (*work)(void *);
  void *data;
  bool result;
} Call;

bool thread_start(size_t stack_bytes, void *(*work)(void *), void *data, pthread_t *out_thread) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0)
    return false;
  bool started = pthread_attr_setstacksize(&attributes, stack_bytes) == 0 &&
                 pthread_create(out_thread, &attributes, work, data) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

static void *make_call(void *argument) {
  Call *call = argument;
  call->result = call->work(call->data);
  return nullptr;
}

bool on_large_stack(bool (*work)(void *), void *data) {
  Call call = {.work = work, .data = data};
  pthread_t thread;
  if (!thread_start(LARGE_STACK_BYTES, make_call, &call, &thread))
    return work(data);
  pthread_join(thread, nullptr);
  return call.result;
}
