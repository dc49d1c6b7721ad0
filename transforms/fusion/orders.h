// The order in which a tensor's dimensions lie in memory.
#pragma once

#include "transforms/graph.h"

// One dimension, which is to become the innermost, or the next. The others keep their order.
typedef struct {
  int64_t stride, extent; // as it lies now
  int position;           // in the type
  int64_t inside;         // if the last dimension stays the last, its extent; else 0
} Dimension;

// That of a tensor along which a step has this length. Its extent is 0 if there is no constant one.
Dimension dimension_with_stride(ExprPool *pool, MlirValue tensor, int64_t stride);
MlirType type_with_innermost(ExprPool *pool, MlirType tensor, Dimension dimension, int64_t width);

const Index *without_dimension(const Index *index, Dimension dimension); // what is left counts the others

const Expr *operand_read(const Kernel *gemm, RegionName region); // its main one, or null
int operand_run(const Kernel *gemm, RegionName region,
                const Expr *read); // the longest, along either of its axes
