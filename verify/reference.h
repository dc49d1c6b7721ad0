// Computes a function's results on the CPU, with upstream MLIR's lowering and none of rock's.
#pragma once

#include "runtime/tensor.h"
#include "support/ir.h"

typedef LIST(Tensor) Tensors;

// Narrow floats are held as f32, in the inputs and the results too.
ElementType reference_element(ElementType type);

typedef enum {
  READ_LITERALLY,
  READ_AS_FUSED, // a softmax over nothing but -inf gives zeros, where the graph says NaN
} Reading;

// Fills `results`, which the caller has created. Leaves the module and the inputs as they are.
bool compute_reference(MlirOperation function, Reading reading, Tensors inputs, Tensors results);
