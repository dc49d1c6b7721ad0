#include "target/binary.h"

#include "support/build.h"
#include "support/passes.h"
#include "target/back_end.h"
#include "target/codegen.h"

#include "mlir-c/Dialect/GPU.h"
#include "mlir-c/RegisterEverything.h"

#include <pthread.h>

enum { OBJECT_ASSEMBLY = 2, OBJECT_BINARY = 3 }; // gpu::CompilationTarget

// What one thread compiles.
typedef struct {
  MlirOperation gpu_module;
  Arena arena;
  Text code;
  Error error;
  bool compiled;
} Unit;

typedef struct {
  const Chip *chip;
  CodeForm form;
  Progress progress;
  LIST(Unit) units;
  pthread_mutex_t lock;
  int done;
} Batch;

static bool holds_only_kernels(MlirOperation gpu_module) {
  FOR_EACH_OP(op, op_block(gpu_module, 0))
    if (!op_attribute(op, "gpu.kernel").ptr)
      return false;
  return mlirBlockGetFirstOperation(op_block(gpu_module, 0)).ptr;
}

// Only the host needs to know how much a buffer holds.
static MlirOperation with_plain_buffers(Arena *arena, MlirOperation kernel) {
  MlirType signature = mlirTypeAttrGetValue(op_attribute(kernel, "function_type"));
  Types types = {};
  for (int i = 0; op_is(kernel, "gpu.func") && i < mlirFunctionTypeGetNumInputs(signature); i++) {
    MlirValue parameter = mlirBlockGetArgument(op_block(kernel, 0), i);
    MlirType type = type_of(parameter);
    if (is_sized_memref(type))
      type = mlirMemRefTypeContiguousGet(mlirShapedTypeGetElementType(type), 1,
                                         (int64_t[]){element_count(type)}, (MlirAttribute){});
    mlirValueSetType(parameter, type);
    PUSH(arena, types, type);
  }
  if (types.count)
    op_set_attribute(kernel, "function_type",
                     mlirTypeAttrGet(mlirFunctionTypeGet(mlirOperationGetContext(kernel), types.count,
                                                         types.at, 0, nullptr)));
  return kernel;
}

// Kernels that may share a global or a function stay together.
static void copy_as_units(Builder *b, MlirOperation gpu_module) {
  if (!holds_only_kernels(gpu_module)) {
    mlirBlockAppendOwnedOperation(b->block, mlirOperationClone(gpu_module));
    return;
  }
  FOR_EACH_OP(kernel, op_block(gpu_module, 0)) {
    b->location = mlirOperationGetLocation(kernel);
    MlirOperation unit = BUILD_OP(
        b, "gpu.module", .attributes = {{"sym_name", op_attribute(kernel, "sym_name")}}, .regions = 1);
    mlirBlockAppendOwnedOperation(build_block(b, unit, 0, (Types){}).block,
                                  with_plain_buffers(b->arena, mlirOperationClone(kernel)));
  }
}

static void compile_unit(intptr_t index, void *shared) {
  Batch *batch = shared;
  Unit *unit = &batch->units.at[index];
  unit->code.arena = &unit->arena;
  unit->compiled = generate_code(unit->gpu_module, batch->chip, batch->form, &unit->code, &unit->error);
  pthread_mutex_lock(&batch->lock);
  batch->done++;
  if (batch->progress.report)
    batch->progress.report(batch->done, batch->units.count, batch->progress.context);
  pthread_mutex_unlock(&batch->lock);
}

typedef LIST(MlirStringRef) Pieces;

// Works on copies, so that the host's launches stay valid whatever happens.
static bool compile_kernels(Arena *arena, MlirOperation gpu_module, Batch *batch, Pieces *out_pieces) {
  Builder b = builder_before(arena, gpu_module);
  mlirRegisterAllLLVMTranslations(b.context); // an opt tool does not
  MlirModule copies = mlirModuleCreateEmpty(b.location);
  b = builder_at_end(&b, mlirModuleGetBody(copies));
  copy_as_units(&b, gpu_module);
  bool ok = back_end_of(batch->chip)->lower(arena, mlirModuleGetOperation(copies), batch->chip);
  FOR_EACH_OP(unit, b.block)
    PUSH(arena, batch->units, (Unit){.gpu_module = unit});
  if (ok)
    bridge_parallel_for(b.context, batch->units.count, compile_unit, batch);
  for (Unit *unit = batch->units.at; unit < batch->units.at + batch->units.count; unit++) {
    ok = ok && (unit->compiled || error_at(mlirOperationGetLocation(unit->gpu_module), "no code for %s: %s",
                                           batch->chip->name, unit->error.message));
    PUSH(arena, *out_pieces,
         mlirStringRefCreate(arena_copy(arena, unit->code.chars, unit->code.length), unit->code.length));
    arena_free(&unit->arena);
  }
  mlirModuleDestroy(copies);
  return ok;
}

static bool replace_by_binary(Arena *arena, MlirOperation gpu_module, const Chip *chip, Progress progress) {
  Builder b = builder_before(arena, gpu_module);
  Batch batch = {
      .chip = chip, .form = CODE_OBJECT_FILE, .progress = progress, .lock = PTHREAD_MUTEX_INITIALIZER};
  const BackEnd *back_end = back_end_of(chip);
  Pieces objects = {};
  Text linked = {.arena = arena};
  if (!compile_kernels(arena, gpu_module, &batch, &objects))
    return false;
  if (!back_end->link(objects.count, objects.at, &linked))
    return error_at(b.location, "the kernels do not link: %s", text_string(&linked));

  const char *target = arena_printf(arena, "%s<chip = \"%s\">", back_end->target_attribute, chip->name);
  MlirAttribute code =
      mlirGPUObjectAttrGet(b.context, parse_attribute(b.context, target),
                           back_end->ships_assembly ? OBJECT_ASSEMBLY : OBJECT_BINARY,
                           mlirStringRefCreate(linked.chars, linked.length), (MlirAttribute){});
  BUILD_OP(&b, "gpu.binary",
           .attributes = {{"sym_name", op_attribute(gpu_module, "sym_name")},
                          {"offloadingHandler", parse_attribute(b.context, "#gpu.select_object")},
                          {"objects", mlirArrayAttrGet(b.context, 1, &code)}});
  mlirOperationDestroy(gpu_module);
  return true;
}

bool compile_to_binary(Operations gpu_modules, const Chip *chip, Progress progress) {
  Arena arena = {};
  bool ok = true;
  for (int i = 0; ok && i < gpu_modules.count; i++)
    ok = replace_by_binary(&arena, gpu_modules.at[i], chip, progress);
  arena_free(&arena);
  return ok;
}

bool compile_to_assembly(Operations gpu_modules, const Chip *chip, Text *out_assembly) {
  Arena arena = {};
  Pieces listings = {};
  bool ok = true;
  for (int i = 0; ok && i < gpu_modules.count; i++)
    ok = compile_kernels(&arena, gpu_modules.at[i],
                         &(Batch){.chip = chip, .form = CODE_ASSEMBLY, .lock = PTHREAD_MUTEX_INITIALIZER},
                         &listings);
  for (int i = 0; i < listings.count; i++)
    append_to_text(listings.at[i], out_assembly);
  arena_free(&arena);
  return ok;
}
