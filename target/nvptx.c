// rock ships PTX, which the driver assembles, so that compiling needs no CUDA toolkit.
#include "target/back_end.h"

#include "support/build.h"
#include "support/passes.h"

#include "target/by_element.h"
#include "llvm-c/Target.h"

#include <string.h>

// convert-gpu-to-nvvm would turn some arithmetic into calls to a device library, so that goes first.
static const char pipeline[] = "gpu.module(expand-strided-metadata, lower-affine, convert-scf-to-cf,"
                               "convert-math-to-llvm, convert-arith-to-llvm,"
                               "convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv=true},"
                               "convert-vector-to-llvm, convert-arith-to-llvm, convert-ub-to-llvm,"
                               "reconcile-unrealized-casts)";

// Buffers are not declared noalias: loads would then be marked as constant, and could pass the wait for
// earlier launches. ptxas lets waves trade registers only if it knows how many they start with.
static void describe_kernel(Arena *arena, MlirOperation kernel) {
  static const char tensor_map[] =
      "{llvm.byval = !llvm.array<128 x i8>, llvm.align = 64 : i64, nvvm.grid_constant}";
  MlirContext context = mlirOperationGetContext(kernel);
  op_set_attribute(kernel, "nvvm.minctasm", integer_attribute(context, 32, 1));
  MlirAttribute old = op_attribute(kernel, "arg_attrs");
  LIST(MlirAttribute) facts = {};
  for (int i = 0; old.ptr && i < mlirArrayAttrGetNumElements(old); i++) {
    bool aligned =
        mlirDictionaryAttrGetElementByName(mlirArrayAttrGetElement(old, i), string_ref("llvm.align")).ptr;
    PUSH(arena, facts, parse_attribute(context, aligned ? tensor_map : "{}"));
  }
  if (old.ptr)
    op_set_attribute(kernel, "arg_attrs", mlirArrayAttrGet(context, facts.count, facts.at));
}

// Upstream declares dynamic LDS as an empty array of the module's own, which LLVM gives one static byte.
static void declare_dynamic_lds(MlirOperation global, const Chip *chip) {
  MlirContext context = mlirOperationGetContext(global);
  op_set_attribute(global, "alignment", integer_attribute(context, 64, chip->ring_alignment));
  op_set_attribute(global, "linkage", parse_attribute(context, "#llvm.linkage<external>"));
}

static bool lower(Arena *arena, MlirOperation module, const Chip *chip) {
  if (!run_passes_unverified(module, pipeline))
    return false;
  Operations ops = ops_within(arena, module);
  for (int i = 0; i < ops.count; i++)
    if (op_is(ops.at[i], "llvm.mlir.global") && string_is(symbol_name(ops.at[i]), "__dynamic_shmem__0"))
      declare_dynamic_lds(ops.at[i], chip);
    else if (op_attribute(ops.at[i], "nvvm.kernel").ptr)
      describe_kernel(arena, ops.at[i]);
  return true;
}

static void visit_instructions(LLVMModuleRef module, void (*visit)(LLVMBuilderRef builder, LLVMValueRef at)) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function))
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
      for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
        visit(builder, at);
  LLVMDisposeBuilder(builder);
}

static void make_assembly_convergent(LLVMBuilderRef, LLVMValueRef at) {
  static const char name[] = "convergent";
  if (!LLVMIsACallInst(at) || !LLVMIsAInlineAsm(LLVMGetCalledValue(at)))
    return;
  unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
  LLVMAddCallSiteAttribute(at, LLVMAttributeFunctionIndex,
                           LLVMCreateEnumAttribute(LLVMGetValueContext(at), kind, 0));
}

// Most of rock's PTX needs every lane of a wave, so LLVM must not copy it into branches. MLIR cannot say so.
static void keep_lanes_together(LLVMModuleRef module) {
  visit_instructions(module, make_assembly_convergent);
}

static bool adds_short_integers(LLVMValueRef at) {
  LLVMTypeRef type = LLVMTypeOf(at);
  LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
  return (opcode == LLVMAdd || opcode == LLVMSub) && LLVMGetTypeKind(type) == LLVMVectorTypeKind &&
         LLVMGetIntTypeWidth(LLVMGetElementType(type)) == 16;
}

static void split_short_add(LLVMBuilderRef builder, LLVMValueRef sum) {
  if (adds_short_integers(sum))
    compute_by_element(builder, sum);
}

// ptxas 13.0 drops the constant of an add.s16x2 whose upper half is not used.
static void avoid_paired_adds(LLVMModuleRef module, const Chip *) {
  visit_instructions(module, split_short_add);
}

static void register_with_llvm(void) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
}

// The pieces have the same heading, which a file has once.
static bool join_listings(int count, const MlirStringRef *pieces, Text *out) {
  static const char heading_end[] = ".address_size 64\n";
  for (int i = 0; i < count; i++) {
    const char *end = pieces[i].data + pieces[i].length, *start = pieces[i].data;
    if (i > 0)
      start = (const char *)memmem(start, pieces[i].length, heading_end, strlen(heading_end)) +
              strlen(heading_end);
    text_append(out, start, (size_t)(end - start));
  }
  return true;
}

const BackEnd nvptx_back_end = {
    .triple = "nvptx64-nvidia-cuda",
    .features = "+ptx84",
    .target_attribute = "#nvvm.target",
    .optimisations = "default<O3>",
    .file_name = "kernels.ptx",
    .ships_assembly = true,
    .register_with_llvm = register_with_llvm,
    .lower = lower,
    .before_optimising = keep_lanes_together,
    .after_optimising = avoid_paired_adds,
    .link = join_listings,
};
