// Says what any element of any tensor of a graph is, as one expression of the graph's arguments and
// constants. Every sum in it is serial, and so nothing need be stored.
#pragma once

#include "transforms/graph.h"

typedef struct {
  const Graph *graph;
  Table definitions; // by tensor, its kernel before fusion
  Table maps;        // by tensor, its plain map, once it has been asked for
  bool is_too_large; // an expression was, so what has been given out since means nothing
} Elements;

// Call this before fusion, while each kernel still writes in a simple order.
Elements elements_of(const Graph *graph);

const Kernel *map_from_arguments(Elements *elements, MlirValue tensor);

// The same kernel, but it computes whatever it read of other kernels' results.
Kernel reading_only_arguments(Elements *elements, const Kernel *kernel);
