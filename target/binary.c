#include "target/binary.h"

#include "support/build.h"
#include "support/passes.h"
#include "target/codegen.h"
#include "target/llvm_dialect.h"

#include "mlir-c/Dialect/GPU.h"
#include "mlir-c/RegisterEverything.h"

enum { GPU_OBJECT_FORMAT_BINARY = 3 }; // gpu::CompilationTarget::Binary

// Works on a copy, so that the host's launches stay valid whatever happens.
static bool compile_kernels(MlirOperation gpu_module, const Chip *chip, CodeForm form, Text *out_code) {
  mlirRegisterAllLLVMTranslations(mlirOperationGetContext(gpu_module)); // an opt tool does not
  MlirOperation copy = mlirOperationClone(gpu_module);
  MlirModule holder = mlirModuleCreateEmpty(mlirOperationGetLocation(gpu_module)); // data layouts need one
  mlirBlockAppendOwnedOperation(mlirModuleGetBody(holder), copy);
  Error error;
  bool ok = lower_to_llvm_dialect(copy, chip) &&
            (generate_code(copy, chip->name, form, out_code, &error) ||
             error_at(mlirOperationGetLocation(gpu_module), "no code for %s: %s", chip->name, error.message));
  mlirModuleDestroy(holder);
  return ok;
}

static bool replace_by_binary(Arena *arena, MlirOperation gpu_module, const Chip *chip) {
  Builder b = builder_before(arena, gpu_module);
  Text object = {.arena = arena}, linked = {.arena = arena};
  if (!compile_kernels(gpu_module, chip, CODE_OBJECT_FILE, &object))
    return false;
  if (!bridge_link_elf(mlirStringRefCreate(object.chars, object.length), append_to_text, &linked))
    return error_at(b.location, "the kernels do not link: %s", text_string(&linked));

  const char *target = arena_printf(arena, "#rocdl.target<chip = \"%s\">", chip->name);
  MlirAttribute code =
      mlirGPUObjectAttrGet(b.context, parse_attribute(b.context, target), GPU_OBJECT_FORMAT_BINARY,
                           mlirStringRefCreate(linked.chars, linked.length), (MlirAttribute){});
  BUILD_OP(&b, "gpu.binary",
           .attributes = {{"sym_name", op_attribute(gpu_module, "sym_name")},
                          {"offloadingHandler", parse_attribute(b.context, "#gpu.select_object")},
                          {"objects", mlirArrayAttrGet(b.context, 1, &code)}});
  mlirOperationDestroy(gpu_module);
  return true;
}

bool compile_to_binary(MlirModule module, const Chip *chip) {
  Arena arena = {};
  bool ok = true;
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (ok && op_is(op, "gpu.module"))
      ok = replace_by_binary(&arena, op, chip);
  arena_free(&arena);
  return ok;
}

bool compile_to_assembly(MlirModule module, const Chip *chip, Text *out_assembly) {
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (op_is(op, "gpu.module") && !compile_kernels(op, chip, CODE_ASSEMBLY, out_assembly))
      return false;
  return true;
}
