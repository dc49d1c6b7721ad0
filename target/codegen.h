// LLVM's share of the work: from a gpu.module in the LLVM dialect to machine code.
#pragma once

#include "support/error.h"
#include "support/text.h"
#include "target/chips.h"

#include "mlir-c/IR.h"

typedef enum { CODE_OBJECT_FILE, CODE_ASSEMBLY } CodeForm;

// Optimises the kernels and appends their code . Any thread may call it.
bool generate_code(MlirOperation gpu_module, const Chip *chip, CodeForm form, Text *out_code, Error *error);
