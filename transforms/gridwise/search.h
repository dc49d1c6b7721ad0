// The configurations that are worth trying for a kernel, for a tuner to time.
#pragma once

#include "transforms/gridwise/tiling.h"

// Valid perf_config strings for all of `kernels`, which have one name and are prepared for tiling. rock's own
// choice comes first, then those that are one change from it, then two, until there are `most`.
Strings search_space(const Chip *chip, const Kernel *kernels, int count, int most);
