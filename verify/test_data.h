// Inputs that put a function to the test.
#pragma once

#include "runtime/tensor.h"
#include "support/ir.h"

// An argument's `rock.values`, repeated to fill it; or else values that depend only on the seed, its
// position, its type and its uses. Reports a failure as a diagnostic. The caller frees the tensor even then.
bool draw_argument(MlirOperation function, int position, uint64_t seed, Tensor *out_tensor);
