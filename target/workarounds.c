#include "target/workarounds.h"

#include "support/table.h"
#include "target/by_element.h"

#include <string.h>

enum { DESCRIPTOR_SIZE_OPERAND = 2, DESCRIPTOR_FLAGS_OPERAND }; // of llvm.amdgcn.make.buffer.rsrc

static bool calls(LLVMValueRef instruction, const char *part_of_name) {
  size_t length;
  return LLVMIsAIntrinsicInst(instruction) &&
         strstr(LLVMGetValueName2(LLVMGetCalledValue(instruction), &length), part_of_name);
}

// An overloaded intrinsic is so on its first operand's type.
static LLVMValueRef build_intrinsic_of(LLVMBuilderRef builder, const char *name, LLVMValueRef *operands,
                                       unsigned count) {
  LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
  LLVMTypeRef type = LLVMTypeOf(operands[0]);
  unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
  LLVMValueRef callee = LLVMGetIntrinsicDeclaration(module, id, &type, LLVMIntrinsicIsOverloaded(id) ? 1 : 0);
  return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, operands, count, "");
}

static LLVMValueRef build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef operand) {
  return build_intrinsic_of(builder, name, &operand, 1);
}

static LLVMValueRef assembly(LLVMTypeRef type, const char *text, const char *constraints, bool has_effect) {
  return LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), has_effect,
                          /*IsAlignStack=*/false, LLVMInlineAsmDialectATT, /*CanThrow=*/false);
}

// The hardware does not wait for some results, so LLVM pads their first use with s_nop. It miscounts the wait
// states across a branch: it counts an `s_branch` that the `s_cbranch` before it skips, and of two ways to
// one block it may measure only the longer. Inline assembly is wait states that LLVM does not count. With the
// branch, one is enough for a vector register, and four for a scalar that came from one. A loop of one block
// falls through.
static void add_uncounted_wait_states(LLVMBuilderRef builder, LLVMBasicBlockRef block, bool reads_lane) {
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
  unsigned ways = LLVMGetNumSuccessors(branch);
  if (ways < (reads_lane ? 1 : 2) || LLVMGetSuccessor(branch, 0) == block ||
      LLVMGetSuccessor(branch, ways - 1) == block)
    return;
  LLVMContextRef context = LLVMGetValueContext(branch);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), nullptr, 0, false);
  LLVMValueRef nothing_may_cross = LLVMConstInt(LLVMInt32TypeInContext(context), 0, false);
  LLVMPositionBuilderBefore(builder, branch);
  build_intrinsic(builder, "llvm.amdgcn.sched.barrier", nothing_may_cross);
  LLVMBuildCall2(builder, type, assembly(type, reads_lane ? "s_nop 3" : "s_nop 0", "", true), nullptr, 0, "");
}

// False for what comes of constants and loop counters alone.
static bool depends_on_call(Table *visited, LLVMValueRef value) {
  if (!LLVMIsAInstruction(value) || table_get(visited, value))
    return false;
  table_put(visited, value, value);
  bool found = LLVMIsACallInst(value);
  for (int i = 0; !found && i < LLVMGetNumOperands(value); i++)
    found = depends_on_call(visited, LLVMGetOperand(value, (unsigned)i));
  return found;
}

// LLVM does some uniform arithmetic, such as that on a loop's run-time bounds, in vector registers. If a
// buffer's size ends up there, each access becomes a loop over the lanes, which is slow, and after which LLVM
// may place register copies while no lane is active. A readfirstlane brings the size back. LLVM would drop
// one of a value that it knows to be uniform, so empty inline assembly hides that.
static LLVMValueRef kept_scalar(LLVMBuilderRef builder, LLVMValueRef size) {
  LLVMTypeRef i32 = LLVMInt32TypeInContext(LLVMGetValueContext(size)),
              type = LLVMFunctionType(i32, &i32, 1, false);

  LLVMValueRef word = LLVMBuildTrunc(builder, size, i32, "");
  word = LLVMBuildCall2(builder, type, assembly(type, "", "=v,0", false), &word, 1, "");
  word = build_intrinsic(builder, "llvm.amdgcn.readfirstlane", word);
  return LLVMBuildZExt(builder, word, LLVMTypeOf(size), "");
}

// `sizes` has those that the block's earlier descriptors took.
static void keep_descriptor_scalar(LLVMBuilderRef builder, LLVMValueRef descriptor, Table *sizes) {
  LLVMValueRef size = LLVMGetOperand(descriptor, DESCRIPTOR_SIZE_OPERAND);
  LLVMPositionBuilderBefore(builder, descriptor);
  if (!table_get(sizes, size))
    table_put(sizes, size,
              depends_on_call(&(Table){.arena = sizes->arena}, size) ? kept_scalar(builder, size) : size);
  LLVMSetOperand(descriptor, DESCRIPTOR_SIZE_OPERAND, table_get(sizes, size));
}

// The constant in a scalar register, where LLVM cannot see it. If `is_own`, no equal one shares the register.
static LLVMValueRef hidden_constant(LLVMBuilderRef builder, LLVMValueRef kernel, LLVMValueRef constant,
                                    bool is_own) {
  LLVMTypeRef scalar = LLVMTypeOf(constant), type = LLVMFunctionType(scalar, &scalar, 1, false);
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(kernel)));
  return LLVMBuildCall2(builder, type, assembly(type, "", "=s,0", is_own), &constant, 1, "");
}

// Two descriptors that are emptied for a loop's last trip end in the same words, which LLVM then copies from
// one to the other in every trip. So each gets words of its own.
static void keep_descriptor_apart(LLVMBuilderRef builder, LLVMValueRef kernel, LLVMValueRef descriptor) {
  LLVMValueRef size = LLVMGetOperand(descriptor, DESCRIPTOR_SIZE_OPERAND),
               flags = LLVMGetOperand(descriptor, DESCRIPTOR_FLAGS_OPERAND);
  if (!LLVMIsASelectInst(size) || !LLVMIsAConstantInt(LLVMGetOperand(size, 1)) ||
      !LLVMIsAConstantInt(LLVMGetOperand(size, 2)))
    return;
  LLVMValueRef sizes[2];
  for (int i = 0; i < 2; i++) {
    sizes[i] = LLVMConstTrunc(LLVMGetOperand(size, 1 + i), LLVMTypeOf(flags));
    if (!LLVMIsNull(sizes[i]))
      sizes[i] = hidden_constant(builder, kernel, sizes[i], true);
  }
  LLVMSetOperand(descriptor, DESCRIPTOR_FLAGS_OPERAND, hidden_constant(builder, kernel, flags, true));
  LLVMPositionBuilderBefore(builder, descriptor);
  LLVMValueRef own = LLVMBuildSelect(builder, LLVMGetOperand(size, 0), sizes[0], sizes[1], "");
  LLVMSetOperand(descriptor, DESCRIPTOR_SIZE_OPERAND, LLVMBuildZExt(builder, own, LLVMTypeOf(size), ""));
}

// LLVM negates a double that is built from words by negating its last word. It does the same to a vector
// whose last word comes from a select, and so leaves the other elements as they were.
static bool negates_vector(LLVMValueRef at) {
  return LLVMGetInstructionOpcode(at) == LLVMFNeg && LLVMGetTypeKind(LLVMTypeOf(at)) == LLVMVectorTypeKind;
}

// Strength reduction reads a slot's number, trip mod 3, as trip - 3 q, and then gives each address a counter
// of its own, and a subtraction. It does not look through a freeze.
static void keep_remainder_whole(LLVMBuilderRef builder, LLVMValueRef remainder) {
  LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(remainder));
  LLVMValueRef frozen = LLVMBuildFreeze(builder, remainder, "");
  LLVMReplaceAllUsesWith(remainder, frozen);
  LLVMSetOperand(frozen, 0, remainder);
}

// Given x - 8, strength reduction computes x + 3764 as (x - 8) + 3772. If that is a buffer's offset, the
// constant goes into the instruction, and the rest may be negative, which is out of range. Behind a freeze, x
// is another x. What only steps a loop's counter is no part of an offset.
static void keep_difference_apart(LLVMBuilderRef builder, LLVMValueRef sum) {
  LLVMValueRef x = LLVMGetOperand(sum, 0), constant = LLVMGetOperand(sum, 1);
  if (LLVMIsAPHINode(x) || !LLVMIsAConstantInt(constant) || LLVMConstIntGetSExtValue(constant) >= 0)
    return;
  LLVMPositionBuilderBefore(builder, sum);
  LLVMSetOperand(sum, 0, LLVMBuildFreeze(builder, x, ""));
}

// LLVM sinks a load into a later block that alone uses it, even past a barrier, after which other waves may
// overwrite what it reads. It sinks none past what may be a store.
static void keep_loads_before(LLVMBuilderRef builder, LLVMValueRef barrier) {
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(LLVMGetValueContext(barrier)), nullptr, 0, false);
  LLVMPositionBuilderBefore(builder, barrier);
  LLVMBuildCall2(builder, type, assembly(type, "", "~{memory}", true), nullptr, 0, "");
}

static bool rounds_to_halves(LLVMValueRef at) {
  LLVMTypeRef type = LLVMTypeOf(at);
  return LLVMGetInstructionOpcode(at) == LLVMFPTrunc && LLVMGetTypeKind(type) == LLVMVectorTypeKind &&
         LLVMGetTypeKind(LLVMGetElementType(type)) == LLVMHalfTypeKind &&
         LLVMGetTypeKind(LLVMGetElementType(LLVMTypeOf(LLVMGetOperand(at, 0)))) == LLVMFloatTypeKind;
}

// LLVM rounds two floats apart and then packs them, but it rounds two products straight into their halves. So
// each is multiplied by a one that LLVM cannot see. Adding -0 keeps the sign of a zero.
static void round_as_product(LLVMBuilderRef builder, LLVMValueRef rounding, LLVMValueRef one) {
  LLVMValueRef floats = LLVMGetOperand(rounding, 0), ones = LLVMGetPoison(LLVMTypeOf(floats));
  if (LLVMGetInstructionOpcode(floats) == LLVMFMul || calls(floats, ".fma."))
    return;
  LLVMTypeRef i32 = LLVMInt32TypeInContext(LLVMGetValueContext(floats));
  LLVMPositionBuilderBefore(builder, rounding);
  for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(floats)); i++)
    ones = LLVMBuildInsertElement(builder, ones, one, LLVMConstInt(i32, i, false), "");
  LLVMValueRef terms[] = {floats, ones, LLVMBuildFNeg(builder, LLVMConstNull(LLVMTypeOf(floats)), "")};
  LLVMSetOperand(rounding, 0, build_intrinsic_of(builder, "llvm.fma", terms, 3));
}

static bool reads_a_lane(LLVMBasicBlockRef block) {
  LLVMValueRef at = LLVMGetFirstInstruction(block);
  while (at && !calls(at, ".readfirstlane"))
    at = LLVMGetNextInstruction(at);
  return at;
}

// A kernel makes it once, and only if it needs it.
static LLVMValueRef hidden_one(LLVMBuilderRef builder, LLVMValueRef kernel, LLVMValueRef *made) {
  LLVMTypeRef f32 = LLVMFloatTypeInContext(LLVMGetValueContext(kernel));
  if (!*made)
    *made = hidden_constant(builder, kernel, LLVMConstReal(f32, 1), false);
  return *made;
}

static void work_around_in(LLVMBuilderRef builder, LLVMValueRef kernel, const Chip *chip) {
  Arena arena = {};
  LLVMValueRef one = nullptr;
  LLVMTypeRef i32 = LLVMInt32TypeInContext(LLVMGetValueContext(kernel));
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(kernel); block;
       block = LLVMGetNextBasicBlock(block)) {
    Table sizes = {.arena = &arena};
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
      if (calls(at, ".s.barrier"))
        keep_loads_before(builder, at);
      if (calls(at, ".make.buffer.rsrc")) {
        keep_descriptor_scalar(builder, at, &sizes);
        if (chip->multiplies_on_vector_unit) // otherwise the copies hide between the products
          keep_descriptor_apart(builder, kernel, at);
      }
      if (LLVMGetInstructionOpcode(at) == LLVMAdd && LLVMTypeOf(at) == i32)
        keep_difference_apart(builder, at);
      if (chip->family->rounds_by_mixing && rounds_to_halves(at))
        round_as_product(builder, at, hidden_one(builder, kernel, &one));
      if (LLVMGetInstructionOpcode(at) == LLVMURem)
        keep_remainder_whole(builder, at);
      if (negates_vector(at))
        compute_by_element(builder, at);
    }
    if (chip->family->needs_wait_states)
      add_uncounted_wait_states(builder, block, reads_a_lane(block));
  }
  arena_free(&arena);
}

void work_around_back_end(LLVMModuleRef module, const Chip *chip) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function))
    work_around_in(builder, function, chip);
  LLVMDisposeBuilder(builder);
}
