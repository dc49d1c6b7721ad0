// MLIR's shaped types as the runtime's.
#pragma once

#include "runtime/tensor.h"
#include "support/ir.h"

// False, with an error at `location`, if no buffer can hold the type.
bool tensor_type_of(MlirType shaped, MlirLocation location, TensorType *out_type);
