#include "tools/rock-run/dump.h"

#include "runtime/npy.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// FNV-1a.
static uint64_t digest(const Tensor *tensor) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0, bytes = tensor_bytes(&tensor->type); i < bytes; i++)
    hash = (hash ^ tensor->data[i]) * 0x100000001b3;
  return hash;
}

static bool may_change(const Job *job, int buffer) {
  return !job->bundle->buffers.at[buffer].data &&
         (position_in(job->entry->inputs, buffer) < 0 || position_in(job->entry->outputs, buffer) >= 0);
}

static void save_changes(int launch, const Tensor *buffers, void *context) {
  Dump *dump = context;
  Job *job = dump->job;
  for (int i = 0; !dump->failed && i < job->bundle->buffers.count; i++) {
    if (!may_change(job, i) || !launch_takes(&job->entry->launches.at[launch], i))
      continue;
    uint64_t before = dump->digests[i];
    dump->digests[i] = digest(&buffers[i]);
    const char *path =
        arena_printf(job->summary.arena, "%s/launch%d-buffer%d.npy", job->options->dump, launch, i);
    dump->failed = dump->digests[i] != before && !npy_write(&job->files, path, &buffers[i], &dump->error);
  }
}

bool dump_begin(Job *job, Dump *out_dump, Error *error) {
  *out_dump = (Dump){.job = job};
  const char *folder = job->options->dump;
  if (!folder)
    return true;
  out_dump->made_folder = mkdir(folder, 0777) == 0;
  if (!out_dump->made_folder && errno != EEXIST)
    return fail(error, "cannot create the folder %s: %s", folder, strerror(errno));
  out_dump->digests = NEW(job->summary.arena, uint64_t, job->bundle->buffers.count);
  for (int i = 0; i < job->entry->inputs.count; i++)
    if (may_change(job, job->entry->inputs.at[i]))
      out_dump->digests[job->entry->inputs.at[i]] = digest(&job->inputs[i]);
  job->after_launch = (LaunchHook){save_changes, out_dump};
  return true;
}

void dump_abandon(const Dump *dump) {
  if (dump->made_folder)
    rmdir(dump->job->options->dump);
}
