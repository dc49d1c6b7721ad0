// Parsers and walks recurse as deep as their input goes, and the caller's stack may be small.
#pragma once

#include <pthread.h>

#ifdef __cplusplus
extern "C" {
#endif

// Only the pages that are touched cost memory. There is a worker for each core, and a limit on a process's
// data counts all their stacks in full.
enum { LARGE_STACK_BYTES = 256 << 20, WORKER_STACK_BYTES = 16 << 20 };

bool thread_start(size_t stack_bytes, void *(*work)(void *), void *data, pthread_t *out_thread);

// Waits for the work, and returns its result. If no thread can be started, the caller's does the work.
bool on_large_stack(bool (*work)(void *), void *data);

#ifdef __cplusplus
}
#endif
