// A train is a gridwise kernel and its followers. It becomes one gpu.func, and a launch of that.
#pragma once

#include "transforms/blockwise/workgroup.h"

typedef struct {
  Operations ops;
  LIST(Kernel) kernels;
  MlirValue counters; // null unless a cell has several workgroups
  Precedence precedence;
} Train;

// All that a launch needs to know of its gpu.func.
typedef struct {
  const char *name;
  int64_t grid, lanes, all; // workgroups, in this launch and in the kernel
  Strings notes;
  MlirAttribute written;    // the positions of the parameters that it writes
  MlirAttribute workgroups; // a size, or null
} Outlined;

// The functions so far, by a digest of what they were made from.
typedef struct {
  Table digests, outlined;
} Earlier;

// Launches as many of the kernel's workgroups as one launch can hold, from `first`.
const Outlined *outline_piece(const Chip *chip, MlirOperation module, const Train *train, int64_t first,
                              Earlier *earlier);

void build_launch(Builder *b, MlirStringRef module_name, const Outlined *kernel, const Train *train,
                  Values buffers);
