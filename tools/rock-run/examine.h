// One probe of rock-run --self-test: checked against the reference, timed, and modelled.
#pragma once

#include "tools/rock-run/probes.h"

typedef enum { VERDICT_RIGHT, VERDICT_WRONG, VERDICT_FAILED } Verdict;

// Plain bytes, so that it can pass from one process to another.
typedef struct {
  Verdict verdict;
  double seconds, modelled_seconds; // of the large problem; 0 if not known
  double flops, bytes;              // that it needs
  char perf_config[256];            // which both problems took; empty if they have no product
  Error details;                    // unless it is right
} Finding;

// On the GPU of that chip; or else on the simulator, which measures no time. Each field is filled as soon as
// it is known.
void examine(const Probe *probe, const char *arch, bool on_gpu, Finding *out_finding);
