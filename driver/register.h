// Makes rock known to MLIR.
#pragma once

#include "mlir-c/IR.h"

// The rock dialect, and every upstream dialect and extension. The caller destroys it.
MlirDialectRegistry rock_registry_create(void);

// Registers rock's passes and upstream's, for the whole process. It may be called again, from any thread.
void rock_register_passes(void);

// A context in which both have been done, and from which LLVM IR can be emitted. The caller destroys it.
MlirContext rock_context_create(void);
