// What rock-run was asked to do, and the parts that do it.
#pragma once

#include "simulator/simulator.h"

typedef struct {
  const char *path;
  const char *entry; // null for the main one
  LIST(const char *) inputs, outputs;
  const char *stats;
  bool wants_gpu;
  SimulatorOptions simulator;
  Arena arena;
} RunOptions;

const BundleEntry *find_entry(const RunOptions *options, const Bundle *bundle, Error *error); // or null

// One tensor for each --input. An estimate with none takes random floats, but will not guess integers, which
// may be lengths.
bool make_inputs(const RunOptions *options, const Bundle *bundle, BufferIndices indices, Tensor *inputs,
                 Error *error);

// Runs an entry, with progress on a terminal, says where it ran, and writes the outputs and statistics that
// the options name. The caller frees the simulation, even on failure.
bool run_entry(const RunOptions *options, const Bundle *bundle, const BundleEntry *entry,
               const Tensor *inputs, Simulation *out_simulation, Error *error);

// Loads the bundle at the options' path, makes its inputs, and runs it.
bool run_folder(const RunOptions *options, Error *error);
