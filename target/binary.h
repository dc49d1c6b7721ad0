// The last step: from kernels at the target level to a linked code object, all in this process.
// Failures are reported as diagnostics. The same kernels always give the same bytes.
#pragma once

#include "support/text.h"
#include "target/chips.h"

#include "mlir-c/IR.h"

// Replaces each gpu.module by a gpu.binary of the same name.
bool compile_to_binary(MlirModule module, const Chip *chip);

// Appends the assembly of the same code, and leaves the module as it is.
bool compile_to_assembly(MlirModule module, const Chip *chip, Text *out_assembly);
