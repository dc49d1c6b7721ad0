// Works around a miscount in LLVM 22's AMDGPU hazard recogniser.
//
// The hardware does not wait for a matrix instruction's result, so LLVM pads its first use with s_nop. To see
// how many wait states have passed, it counts every instruction of the blocks in between. But in a block
// that ends `s_cbranch A; s_branch B`, the second does not run on the way to A, and the use comes one early.
#pragma once

#include "llvm-c/Core.h"

// In kernels that multiply matrices, puts before each conditional branch a wait state that LLVM does not
// count. Run it after the optimiser, which would take the inline assembly for a user of AGPRs.
void add_uncounted_wait_states(LLVMModuleRef module);
