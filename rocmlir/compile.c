// mlir-c/RegisterRocMLIR.h and mlir-c/Dialect/MIGraphX.h. All state is kept in the module's attributes.
#include "rocmlir/request.h"

#include "dialect/migraphx.h"
#include "driver/compile.h"
#include "driver/register.h"
#include "support/build.h"
#include "support/passes.h"

#include "mlir-c/Dialect/Func.h"
#include "mlir-c/Dialect/MIGraphX.h"
#include "mlir-c/RegisterRocMLIR.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const char code_attribute[] = "rock.code", threads_attribute[] = "rock.threads",
                  workgroups_attribute[] = "rock.grid";

enum { ARCH, CANDIDATE };

// Pipelines have no escapes, so the options travel as hexadecimal digits.
static const char *to_digits(Arena *arena, const char *text) {
  Text digits = {.arena = arena};
  for (; text && *text; text++)
    text_printf(&digits, "%02x", (unsigned char)*text);
  return text_string(&digits);
}

static const char *from_digits(Arena *arena, const char *digits) {
  Text text = {.arena = arena};
  for (; digits[0] && digits[1]; digits += 2)
    text_printf(&text, "%c", (int)strtol((char[]){digits[0], digits[1], '\0'}, nullptr, 16));
  return text_string(&text);
}

static void keep_kernel(MlirOperation module, const Bundle *bundle) {
  MlirContext context = mlirOperationGetContext(module);
  const Launch *launch = bundle->main.launches.at;
  op_set_attribute(module, code_attribute,
                   mlirStringAttrGet(context, mlirStringRefCreate(bundle->code.data, bundle->code.size)));
  op_set_attribute(module, threads_attribute, integer_attribute(context, 64, launch->block[0]));
  op_set_attribute(module, workgroups_attribute, integer_attribute(context, 64, launch->grid[0]));
}

static bool run_back_end(MlirOperation module, const char *const *values) {
  Arena arena = {};
  MlirAttribute chosen = op_attribute(module, CHOSEN_CANDIDATE);
  const char *candidate = from_digits(&arena, values[CANDIDATE]);
  if (!*candidate && chosen.ptr && mlirAttributeIsAString(chosen))
    candidate = string_copy(&arena, mlirStringAttrGetValue(chosen));
  Request request = request_for(&arena, module, from_digits(&arena, values[ARCH]), candidate);
  Source source;
  Compiled compiled = {};
  bool done = source_open(request.source, request.options, &source) && source_parse(&source) &&
              compile(&source, nullptr, &compiled);
  if (done)
    keep_kernel(module, &compiled.bundle);
  compiled_free(&compiled);
  RockError error = source_finish(&source, done, nullptr);
  if (!done)
    error_at(mlirOperationGetLocation(module), "%s", rockErrorGetMessage(error));
  rockErrorDestroy(error);
  arena_free(&arena);
  return done;
}

static const PassDef back_end = {
    .name = "rock-migraphx-back-end",
    .summary = "Attach the code of one kernel to the module",
    .options = {[ARCH] = {"arch", "the chip"}, [CANDIDATE] = {"candidate", "of the tuning space"}},
    .run = run_back_end};

// A client loads all that is registered into each of its many contexts, so upstream's other dialects stay
// out.
void mlirRegisterRocMLIRDialects(MlirDialectRegistry registry) {
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__func__(), registry);
  bridge_insert_dialect(registry, &migraphx_dialect);
}

static void register_passes(void) {
  rock_register_passes();
  bridge_register_pass(&back_end, &migraphx_dialect);
}

void mlirRegisterRocMLIRPasses(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_passes);
}

MlirType rocmlirMIXRShapedTypeGet(intptr_t rank, const int64_t *shape, const int64_t *strides,
                                  MlirType elementType) {
  return strided_type(
      (Strided){.rank = (int)rank, .lengths = shape, .strides = strides, .element = elementType});
}

MlirType rocmlirMIXRShapedTypeAsTensor(MlirType shaped) {
  Arena arena = {};
  Strided type = strided_of(&arena, shaped);
  MlirType tensor = mlirRankedTensorTypeGet(type.rank, type.lengths, type.element, (MlirAttribute){});
  arena_free(&arena);
  return tensor;
}

static bool add_passes(MlirPassManager manager, const char *arch, const char *candidate) {
  Arena arena = {};
  Text complaint = {.arena = &arena};
  mlirRegisterRocMLIRPasses();
  const char *pipeline = arena_printf(&arena, "%s{arch=\"%s\" candidate=\"%s\"}", back_end.name,
                                      to_digits(&arena, arch), to_digits(&arena, candidate));
  MlirLogicalResult added = mlirOpPassManagerAddPipeline(mlirPassManagerGetAsOpPassManager(manager),
                                                         string_ref(pipeline), append_to_text, &complaint);
  arena_free(&arena);
  return mlirLogicalResultIsSuccess(added);
}

// The back end translates the module in its own context. The client's is spared TOSA and all that rock
// depends on.
void mlirMIGraphXAddHighLevelPipeline(MlirPassManager) {}

#if MLIR_MIGRAPHX_DIALECT_API_VERSION == 4
bool mlirMIGraphXAddBackendPipeline(MlirPassManager manager, const char *arch) {
  return add_passes(manager, arch, nullptr);
}
#else
bool mlirMIGraphXAddBackendPipeline(MlirPassManager manager, const MlirMIGraphXBackendOptions *options) {
  return add_passes(manager, options->arch, options->perfConfig);
}
#endif

bool mlirGetBinary(MlirModule module, size_t *size, char *binary) {
  MlirAttribute code = op_attribute(mlirModuleGetOperation(module), code_attribute);
  if (!code.ptr)
    return false;
  MlirStringRef bytes = mlirStringAttrGetValue(code);
  if (size)
    *size = bytes.length;
  if (binary)
    memcpy(binary, bytes.data, bytes.length);
  return true;
}

void mlirGetKernelAttrs(MlirModule module, uint32_t *attributes) {
  attributes[0] = (uint32_t)op_integer_or(mlirModuleGetOperation(module), threads_attribute, 0);
  attributes[1] = (uint32_t)op_integer_or(mlirModuleGetOperation(module), workgroups_attribute, 0);
  if (MLIR_MIGRAPHX_DIALECT_API_VERSION > 4)
    attributes[2] = 1;
}
