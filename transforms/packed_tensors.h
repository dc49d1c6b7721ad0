// Tensors whose elements have under 8 bits. Two lanes must never write into one byte, so only a plain map can
// write such a tensor packed: it then computes a whole group of elements at a time. Any other kernel writes
// a loose tensor, which has a byte for each element, and a copy packs that where it matters.
#pragma once

#include "transforms/graph.h"

bool fills_whole_bytes(ExprPool *pool, MlirType tensor); // at every size, with each of its rows

// The tensors, by their first versions, that must be loose.
Table loose_tensors(const Graph *graph);

const Index *packed_bytes_of(const Index *count, MlirType tensor);

const Expr *loose_element(const Expr *byte, MlirType type);
const Expr *loose_byte(const Expr *element);

// The same map over groups, with a write into `bytes` for each byte of a group.
Kernel packing_map(const Kernel *plain_map, MlirValue bytes);
