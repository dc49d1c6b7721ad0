// Brings a module's gpu.modules down to the LLVM dialect with upstream's passes, then tells LLVM what it
// cannot infer.
#pragma once

#include "target/chips.h"

#include "mlir-c/IR.h"

// A kernel with the unit attribute `rock.no_agprs` keeps its accumulators in ordinary vector registers.
bool lower_to_llvm_dialect(MlirOperation module, const Chip *chip);
