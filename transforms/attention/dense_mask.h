// Reads a band off a constant mask, element by element.
#pragma once

#include "transforms/graph.h"

// `mask` is what is added to the scores. True if it depends on one constant tensor alone, and in each row is
// 0 for one run of keys and at most `masking` for the others. The bounds are a diagonal where they can be,
// else a table.
bool dense_mask_band(const Graph *graph, const Kernel *attention, const Expr *mask, double masking,
                     const Expr **out_first, const Expr **out_last);
