// From a kernel for each source op to few kernels.
#pragma once

#include "transforms/graph.h"

bool optimise_graph(
    Graph *graph); // false once it has reported an error // some of whose kernels may be fused already
