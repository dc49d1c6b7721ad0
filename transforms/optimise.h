// From a kernel for each source op to few kernels.
#pragma once

#include "transforms/graph.h"

void optimise_graph(Graph *graph); // some of whose kernels may be fused already
