// rock-run --self-test: runs the probes on this machine's GPU, and prints a report that can be pasted into a
// bug.
#pragma once

#include "runtime/gpu.h"

typedef struct {
  const char *arch; // null for that of any GPU which rock knows
  DeviceChoice device;
  char *const *names; // of probes, which exist; with none, all run
  int name_count;
} SelfTest;

// False if a probe is not right, or nothing could run.
bool run_self_test(const SelfTest *test);
