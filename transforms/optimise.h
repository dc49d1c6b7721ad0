// From a kernel for each source op to few kernels.
#pragma once

#include "transforms/graph.h"

// Some of its kernels may be fused already. False once it has reported an error.
bool optimise_graph(Graph *graph);
