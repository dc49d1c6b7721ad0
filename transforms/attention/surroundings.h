// Searches of the unfused graph around an attention that is being recognised.
#pragma once

#include "transforms/graph.h"

typedef struct {
  Graph *graph;
  Table readers; // Kernels, by tensor
  Table places;  // by kernel, its place in the graph's list
  const Kernel **last_made;
} Surroundings;

Surroundings surroundings_of(Graph *graph);

// The reductions that depend on a tensor by way of maps and other reductions.
Kernels reductions_after(const Surroundings *around, MlirValue tensor);

// Whether the attention needs the result of a reduction, and so cannot write it instead.
bool would_precede_itself(const Surroundings *around, const Kernel *attention, const Kernel *reduction);

// Whether the scores still have to be stored once `attention` has replaced `product`.
bool scores_stay(const Surroundings *around, MlirValue scores, const Kernel *product,
                 const Kernel *attention);
