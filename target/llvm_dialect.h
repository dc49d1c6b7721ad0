// Brings a gpu.module down to the LLVM dialect with upstream's passes, then tells LLVM what it cannot infer.
#pragma once

#include "target/chips.h"

#include "mlir-c/IR.h"

// A kernel with the unit attribute `rock.no_agprs` keeps its accumulators in ordinary vector registers.
bool lower_to_llvm_dialect(MlirOperation gpu_module, const Chip *chip);
