// What rock-run was asked to do, and the parts that do it.
#pragma once

#include "runtime/gpu.h"
#include "simulator/simulator.h"
#include "support/text.h"

typedef struct {
  const char *path;
  const char *entry; // null for the main one
  LIST(const char *) inputs, outputs, sizes;
  const char *stats, *dump, *export;
  DeviceChoice device;
  Gpu *gpu; // the first run opens it for all, since that takes longer than most runs
  bool time;
  bool judge; // the folder is an exported test, with inputs and expected results
  SimulatorOptions simulator;
  LaunchHook after_launch; // unless there is a dump
  Arena arena;
} RunOptions;

// One tensor for each --input. An estimate or a timing with none takes random floats, but will not guess
// integers, which may be lengths.
bool make_inputs(const RunOptions *options, const Bundle *bundle, BufferIndices indices, Tensor *inputs,
                 Error *error);

// From each --size that is a number, and from the shapes of the inputs that are files.
bool find_sizes(RunOptions *options, const Bundle *bundle, const BundleEntry *entry, int64_t *out_sizes,
                Error *error);

// Runs an entry on a GPU or the simulator, says which, and writes the files that the options name. The caller
// frees the outputs, which start as {}, even on failure, and before the bundle and the inputs.
bool run_entry(const RunOptions *options, const Bundle *bundle, const BundleEntry *entry,
               const Tensor *inputs, Tensor *out_outputs, Error *error);

// Loads the bundle at the options' path, makes its inputs, and runs it.
bool run_folder(RunOptions *options, Error *error);

// One run, as either device sees it. Nothing is written or printed until all of it has succeeded.
typedef struct {
  const RunOptions *options;
  const Bundle *bundle;
  const BundleEntry *entry;
  const Tensor *inputs;
  Tensor *outputs;
  LaunchHook after_launch;
  FileBatch files;
  Text summary, figures; // for standard error and for standard output
} Job;

bool run_on_gpu(Job *job, const Gpu *gpu, Error *error);
bool run_on_simulator(Job *job, Error *error);
