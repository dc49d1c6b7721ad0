// rock-run --dump: saves what each launch changed, before a later one reuses the buffer.
#pragma once

#include "tools/rock-run/run.h"

typedef struct {
  Job *job;
  uint64_t *digests; // for each buffer, of the bytes last seen, or 0
  bool made_folder, failed;
  Error error;
} Dump;

// Sets the job's hook, if the options name a folder. The files join the job's.
bool dump_begin(Job *job, Dump *out_dump, Error *error);
// After the job's files were discarded.
void dump_abandon(const Dump *dump);
