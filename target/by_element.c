#include "target/by_element.h"

static LLVMValueRef build_element(LLVMBuilderRef builder, LLVMValueRef instruction, LLVMValueRef index) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  LLVMValueRef first = LLVMBuildExtractElement(builder, LLVMGetOperand(instruction, 0), index, "");
  if (opcode == LLVMFNeg)
    return LLVMBuildFNeg(builder, first, "");
  LLVMValueRef second = LLVMBuildExtractElement(builder, LLVMGetOperand(instruction, 1), index, "");
  return LLVMBuildBinOp(builder, opcode, first, second, "");
}

void compute_by_element(LLVMBuilderRef builder, LLVMValueRef instruction) {
  LLVMValueRef result = LLVMGetOperand(instruction, 0); // every element of it is replaced
  LLVMTypeRef i32 = LLVMInt32TypeInContext(LLVMGetValueContext(instruction));
  LLVMPositionBuilderBefore(builder, instruction);
  for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(instruction)); i++) {
    LLVMValueRef index = LLVMConstInt(i32, i, false);
    result = LLVMBuildInsertElement(builder, result, build_element(builder, instruction, index), index, "");
  }
  LLVMReplaceAllUsesWith(instruction, result);
}
