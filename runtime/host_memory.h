// A run on the plain host pointers of the C API, as the tensors that the simulator and the GPU drivers take.
#pragma once

#include "rock-c/Simulator.h"
#include "runtime/bundle.h"

typedef struct {
  Tensor *inputs;
  LaunchHook after_launch;
  Arena arena;
  const Bundle *bundle;
  const BundleEntry *entry;
  void *const *outputs;
  void **shown;
  RockLaunchHook callers_hook;
} HostRun;

// The caller ends the run, even on failure, and must not move it in between.
bool host_run_begin(const Bundle *bundle, const BundleEntry *entry, void *const *inputs, void *const *outputs,
                    RockLaunchHook after_launch, HostRun *out_run, Error *error);
// Copies the results, unless they are null, to where the caller wants them.
void host_run_end(HostRun *run, const Tensor *results);
