// Counts a launch without running all of it. Every workgroup runs the kernel's slice (slice.h), which gives
// its bytes exactly, and how often it passes each branch. Workgroups that agree in that execute the same
// instructions, so only one of each kind runs in full, and its counts are multiplied. The slices
// perform the atomics, and a run in full gets the results that its slice got.
#include "simulator/atomics.h"
#include "simulator/crew.h"
#include "simulator/slice.h"

#include <stdlib.h>

typedef struct {
  uint64_t path; // a hash of its counts
  int64_t workgroup;
  int64_t alike; // how many workgroups it stands for
} Sample;

typedef struct {
  Instruction *code;
  SliceFacts facts;
  int64_t *lds_written;
} Slice;

typedef struct {
  const Crew *crew;
  Slice *slices; // one for each worker
  Sample *samples;
  int64_t *stand_ins; // for each workgroup, the one of its kind that runs in full
} Estimate;

// Returns whether the latest run showed an assumption of the slice to be wrong, and so cannot be trusted.
static bool learn_facts(Slice *slice, const Workgroup *group) {
  Program program = group->dispatch->program;
  bool learned = group->read_old_lds;
  slice->facts.reads_old_lds |= learned;
  for (int i = 0; i < program.count; i++) {
    bool news = group->counts.instructions[i].masked && !slice->facts.masked[i];
    slice->facts.masked[i] |= news;
    learned |= news;
  }
  if (learned)
    slice_program(program, slice->facts, slice->code);
  return learned;
}

// Workers' slices may differ, but all of them keep the instructions that steer.
static uint64_t path_hash(const Workgroup *group) {
  Program program = group->dispatch->program;
  uint64_t hash = 0;
  for (int i = 0; i < program.count; i++)
    if (program.at[i].traits & TRAIT_STEERS_WAVE || (i > 0 && program.at[i - 1].traits & TRAIT_BRANCH))
      hash =
          (hash ^ hash >> 29 ^ (uint64_t)group->counts.instructions[i].executions) * 0x9e3779b97f4a7c15 + 1;
  return hash;
}

static bool run_slice(Worker *worker, int64_t workgroup, void *context) {
  const Estimate *estimate = context;
  Slice *slice = &estimate->slices[worker - estimate->crew->workers.at];
  Workgroup *group = worker->group;
  bool ok;
  for (;;) {
    group->lds_written = slice->facts.reads_old_lds ? nullptr : slice->lds_written;
    ok = workgroup_run(group, slice->code, workgroup);
    if (!learn_facts(slice, group))
      break;
    if (group->dispatch->atomics)
      atomics_undo(group);
  }
  group->lds_written = nullptr;
  estimate->samples[workgroup] = (Sample){.path = path_hash(group), .workgroup = workgroup, .alike = 1};
  tally_bytes(worker);
  return ok;
}

static bool run_sample(Worker *worker, int64_t number, void *context) {
  const Estimate *estimate = context;
  Sample sample = estimate->samples[number];
  return run_in_full(estimate->crew, worker, sample.workgroup, sample.alike);
}

static int by_path(const void *left, const void *right) {
  const Sample *a = left, *b = right;
  if (a->path != b->path)
    return a->path < b->path ? -1 : 1;
  return (a->workgroup > b->workgroup) - (a->workgroup < b->workgroup);
}

// Keeps the first workgroup of each kind, and returns how many kinds there are.
static int64_t merge_alike(Sample *samples, int64_t count, int64_t *out_stand_ins) {
  qsort(samples, (size_t)count, sizeof(Sample), by_path);
  int64_t kinds = 0;
  for (int64_t i = 0; i < count; i++) {
    if (kinds && samples[i].path == samples[kinds - 1].path)
      samples[kinds - 1].alike++;
    else
      samples[kinds++] = samples[i];
    out_stand_ins[samples[i].workgroup] = samples[kinds - 1].workgroup;
  }
  return kinds;
}

bool estimate_launch(Arena *arena, Crew *crew, Error *error) {
  Program program = crew->dispatch->program;
  int64_t workgroups = crew->dispatch->workgroups;
  Estimate estimate = {.crew = crew,
                       .slices = NEW(arena, Slice, crew->workers.count),
                       .samples = NEW(arena, Sample, workgroups),
                       .stand_ins = NEW(arena, int64_t, workgroups)};
  if (!estimate.samples || !estimate.stand_ins)
    return fail(error, "out of memory for an estimate of %lld workgroups", (long long)workgroups);
  for (Slice *slice = estimate.slices; slice < estimate.slices + crew->workers.count; slice++) {
    *slice = (Slice){.code = NEW(arena, Instruction, program.count),
                     .facts.masked = NEW(arena, bool, program.count),
                     .lds_written = NEW(arena, int64_t, crew->dispatch->lds_bytes)};
    slice_program(program, slice->facts, slice->code);
  }
  if (!crew_run(crew, workgroups, run_slice, &estimate, error))
    return false;
  if (crew->dispatch->atomics)
    crew->dispatch->atomics->replays = true;
  if (!crew_run(crew, merge_alike(estimate.samples, workgroups, estimate.stand_ins), run_sample, &estimate,
                error))
    return false;
  for (int64_t i = 0; i < workgroups; i++)
    crew->durations[i] = crew->durations[estimate.stand_ins[i]];
  return true;
}
