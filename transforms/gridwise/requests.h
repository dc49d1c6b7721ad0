// Where a kernel's configuration comes from: the options, its op, a tuning file, or rock's own choice, in
// this order.
#pragma once

#include "transforms/gridwise/tiling.h"
#include "transforms/passes.h"

// One entry of the perf-config option: a string for every kernel of its kind, or KERNEL=string.
typedef struct {
  const char *kernel, *text;
  bool applied;
} Request;

typedef LIST(Request) Requests;

Requests parse_requests(Arena *arena, const char *option);

// These report a failure. rock's own choice is made for `whole`, which stands for all that share the launch.
bool configure(const Chip *chip, Kernel *kernel, const Kernel *whole, Requests requests,
               const Options *options, bool may_split, Config *out);
bool check_all_applied(MlirLocation location, Requests requests);
