// Takes a vector instruction apart, where a back end would get the whole of it wrong.
#pragma once

#include "llvm-c/Core.h"

// The readers of a vector's negation, or of an operation on two vectors, get the same value from scalar
// instructions. The original stays in place, with no reader.
void compute_by_element(LLVMBuilderRef builder, LLVMValueRef instruction);
