// Runs an entry on a GPU for a caller whose tensors are on the host.
#pragma once

#include "runtime/bundle.h"
#include "runtime/gpu.h"

// Medians over several runs, each after the caches were flushed.
typedef struct {
  double seconds; // of all launches, replayed as one graph
  double *
      launch_seconds; // the caller's array, or null; with a timer between them, launches take a little longer
  int runs;
} GpuTiming;

typedef struct {
  LaunchHook after_launch; // with one, the launches run one at a time, and a fault names its launch
  GpuTiming *timing;       // filled in if not null
} GpuRunOptions;

// Takes a tensor for each input and makes one for each output, unless `out_outputs` is null. No input
// changes. The caller frees the outputs, even on failure.
bool gpu_run(const Gpu *gpu, const Bundle *bundle, const BundleEntry *entry, const Tensor *inputs,
             const GpuRunOptions *options, Tensor *out_outputs, Error *error);
