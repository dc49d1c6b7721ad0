#include "target/branch_hazard.h"

#include <string.h>

static bool is_matrix_instruction(LLVMValueRef instruction) {
  size_t length;
  return LLVMIsAIntrinsicInst(instruction) &&
         strstr(LLVMGetValueName2(LLVMGetCalledValue(instruction), &length), ".mfma.");
}

static bool multiplies_matrices(LLVMValueRef function) {
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
      if (is_matrix_instruction(at))
        return true;
  return false;
}

// A loop of one block needs none: it branches back or falls through.
static bool may_end_in_two_branches(LLVMBasicBlockRef block) {
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
  return LLVMGetNumSuccessors(branch) == 2 && LLVMGetSuccessor(branch, 0) != block &&
         LLVMGetSuccessor(branch, 1) != block;
}

// LLVM takes inline assembly to last no time. The scheduling barrier keeps matrix instructions above it.
static void build_uncounted_wait_state(LLVMModuleRef module, LLVMBuilderRef builder) {
  static const char barrier_name[] = "llvm.amdgcn.sched.barrier", nop_text[] = "s_nop 0";
  LLVMContextRef context = LLVMGetModuleContext(module);
  unsigned barrier_id = LLVMLookupIntrinsicID(barrier_name, strlen(barrier_name));
  LLVMValueRef barrier = LLVMGetIntrinsicDeclaration(module, barrier_id, nullptr, 0);
  LLVMValueRef nothing_may_cross = LLVMConstInt(LLVMInt32TypeInContext(context), 0, false);
  LLVMBuildCall2(builder, LLVMGlobalGetValueType(barrier), barrier, &nothing_may_cross, 1, "");

  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), nullptr, 0, false);
  LLVMValueRef nop = LLVMGetInlineAsm(type, nop_text, strlen(nop_text), "", 0, /*HasSideEffects=*/true,
                                      /*IsAlignStack=*/false, LLVMInlineAsmDialectATT, /*CanThrow=*/false);
  LLVMBuildCall2(builder, type, nop, nullptr, 0, "");
}

void add_uncounted_wait_states(LLVMModuleRef module) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function)) {
    if (!multiplies_matrices(function))
      continue;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
      if (may_end_in_two_branches(block)) {
        LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(block));
        build_uncounted_wait_state(module, builder);
      }
    }
  }
  LLVMDisposeBuilder(builder);
}
