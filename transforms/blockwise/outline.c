// Turns each gridwise op into a gpu.func, and a launch of it.
#include "transforms/blockwise/workgroup.h"

#include "dialect/arch.h"
#include "dialect/launch.h"
#include "dialect/rock.h"
#include "support/passes.h"
#include "support/text.h"
#include "transforms/gridwise/tiling.h"
#include "transforms/passes.h"

static Builder kernel_module(Arena *arena, MlirOperation module) {
  MlirBlock top = op_block(module, 0);
  Builder b = {arena, mlirOperationGetContext(module), mlirOperationGetLocation(module), top,
               mlirBlockGetFirstOperation(top)};
  FOR_EACH_OP(op, top)
    if (op_is(op, "gpu.module") && op_attribute(op, ROCK_GENERATED).ptr)
      return builder_at_end(&b, op_block(op, 0));
  op_set_attribute(module, "gpu.container_module", flag_attribute(b.context, true));
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  MlirOperation kernels = BUILD_OP(&b, "gpu.module", .regions = 1,
                                   .attributes = {{"sym_name", string_attribute(b.context, "kernels")},
                                                  {ROCK_GENERATED, flag_attribute(b.context, true)}});
  mlirSymbolTableInsert(symbols, kernels); // makes the name unique
  mlirSymbolTableDestroy(symbols);
  return build_block(&b, kernels, 0, (Types){});
}

typedef struct {
  Arena *arena;
  Values buffers;
  MlirBlock body;
} Parameters;

static MlirValue parameter_for(Parameters *parameters, MlirValue buffer) {
  for (int i = 0; i < parameters->buffers.count; i++)
    if (mlirValueEqual(parameters->buffers.at[i], buffer))
      return mlirBlockGetArgument(parameters->body, i);
  PUSH(parameters->arena, parameters->buffers, buffer);
  return mlirBlockAddArgument(parameters->body, type_of(buffer), mlirValueGetLocation(buffer));
}

static const Expr *read_parameter(Rewrite *rewrite, const Expr *x) {
  return x->opcode == EXPR_READ
             ? expr_read(parameter_for(rewrite->context, x->value), x->index, x->operands[0])
             : x;
}

static bool is_only_launch(MlirOperation op) {
  FOR_EACH_OP(other, mlirOperationGetBlock(op))
    if (!mlirOperationEqual(other, op) && (is_gridwise(other) || op_is(other, "gpu.launch_func")))
      return false;
  return true;
}

// A graph of one launch takes all its arguments and results in order, used or not, as rocMLIR's kernels do.
static Kernel on_parameters(const Kernel *kernel, MlirOperation op, Parameters *parameters) {
  enum { MAX_POINTERS = 256 }; // a kernel's arguments must fit into 4 KiB
  MlirBlock host = mlirOperationGetBlock(op);
  int count = (int)mlirBlockGetNumArguments(host);
  for (int i = 0, taken = count <= MAX_POINTERS && is_only_launch(op) ? count : 0; i < taken; i++)
    parameter_for(parameters, mlirBlockGetArgument(host, i));
  Kernel moved = kernel_rewritten(kernel, &(Rewrite){.visit = read_parameter, .context = parameters});
  for (int i = 0; i < moved.writes.count; i++)
    moved.writes.at[i].buffer = parameter_for(parameters, moved.writes.at[i].buffer);
  return moved;
}

static MlirStringRef function_text(Arena *arena, const Chip *chip, MlirOperation function) {
  Text code = {.arena = arena};
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsUseLocalScope(flags);
  mlirOpPrintingFlagsAssumeVerified(flags);
  text_printf(&code, "%s", chip->name);
  mlirOperationPrintWithFlags(function, flags, append_to_text, &code);
  mlirOpPrintingFlagsDestroy(flags);
  return mlirStringRefCreate(code.chars, code.length);
}

// The kind and the shape, then a digest of the code, so that only equal kernels share a name.
static const char *kernel_name(const Workgroup *w, MlirOperation function) {
  enum { DIGEST_BYTES = 5 };
  Text name = {.arena = w->pool->arena};
  uint8_t digest[DIGEST_BYTES];
  digest_bytes(function_text(name.arena, w->chip, function), digest, sizeof digest);
  text_printf(&name, "%s_", kernel_stem(&w->kernel));
  for (int i = 0; i < DIGEST_BYTES; i++)
    text_printf(&name, "%02x", digest[i]);
  return text_string(&name);
}

static void name_or_share(MlirOperation function, MlirAttribute name) {
  FOR_EACH_OP(other, mlirOperationGetBlock(function))
    if (mlirAttributeEqual(op_attribute(other, "sym_name"), name)) {
      mlirOperationDestroy(function);
      return;
    }
  op_set_attribute(function, "sym_name", name);
}

// All that a launch needs to know of its gpu.func.
typedef struct {
  const char *name;
  int64_t grid, lanes, all; // workgroups, in this launch and in the kernel
  Strings notes;
  MlirAttribute written; // the positions of the parameters that it writes
} Outlined;

typedef struct {
  Table digests, outlined;
} Earlier;

static void build_launch(Builder *b, MlirStringRef module_name, const Outlined *kernel, const Origin *origin,
                         Values buffers) {
  Text fused = {.arena = b->arena};
  for (int i = 0; i < origin->fused.count; i++)
    text_printf(&fused, "%s%s", i ? ", " : "fused: ", origin->fused.at[i]);
  Strings lines = {};
  for (int i = fused.length ? -1 : 0; i < origin->notes.count; i++)
    PUSH(b->arena, lines, i < 0 ? text_string(&fused) : origin->notes.at[i]);
  for (int i = 0; i < kernel->notes.count; i++)
    PUSH(b->arena, lines, kernel->notes.at[i]);
  MlirAttribute inner = mlirFlatSymbolRefAttrGet(b->context, string_ref(kernel->name));
  MlirOperation launch =
      BUILD_OP(b, "gpu.launch_func",
               .attributes = {{"kernel", mlirSymbolRefAttrGet(b->context, module_name, 1, &inner)},

                              {"rock.explain", strings_attribute(b, lines)},
                              {"rock.writes", kernel->written},
                              {"rock.combine", flag_attribute(b->context, origin->combines)}});
  set_launch_shape(b->arena, launch, (LaunchShape){{kernel->grid}, {kernel->lanes}, .arguments = buffers});
}

static const char *gridwise_fault(const Chip *chip, const Kernel *kernel) {
  if (kernel->kind != KERNEL_REDUCE) {
    Tiling tiling = tiling_of(kernel->tiling);
    return tiling_fault(chip, kernel, &tiling);
  }
  Layout layout = layout_of(kernel->tiling);
  bool fits = digits_size(&layout.lanes) == chip->wave_size &&
              digits_size(&layout.waves) <= chip->max_waves &&
              !(layout_axes(&layout) & ~(USES(AXIS_M) | USES(AXIS_K)));
  return fits ? nullptr : "it must lay whole waves, and no more than a workgroup has, along m and k";
}

static MlirAttribute written_parameters(const Kernel *kernel) {
  int32_t *positions = NEW(kernel->pool->arena, int32_t, kernel->writes.count);
  for (int i = 0; i < kernel->writes.count; i++)
    positions[i] = (int32_t)mlirBlockArgumentGetArgNumber(kernel->writes.at[i].buffer);
  return mlirDenseI32ArrayGet(kernel->pool->context, kernel->writes.count, positions);
}

static const Outlined *lower(Workgroup *w, MlirOperation function) {
  static void (*const lowerings[])(Workgroup *) = {
      [KERNEL_REDUCE] = lower_rows, [KERNEL_GEMM] = lower_gemm, [KERNEL_ATTENTION] = lower_attention};
  MlirAttribute written = written_parameters(&w->kernel);
  lowerings[w->kernel.kind](w);
  BUILD_OP(here(&w->emitter), "gpu.return");
  int32_t lanes = w->waves * w->chip->wave_size;
  op_set_attribute(function, "known_block_size",
                   mlirDenseI32ArrayGet(w->pool->context, 3, (int32_t[]){lanes, 1, 1}));
  Outlined outlined = {kernel_name(w, function), w->grid, lanes, w->all, w->kernel.origin.notes, written};
  name_or_share(function, string_attribute(w->pool->context, outlined.name));
  return arena_copy(w->pool->arena, &outlined, sizeof outlined);
}

// A model repeats its layers, so a kernel that reads like an earlier one is not lowered again.
static const Outlined *lower_once(Workgroup *w, MlirOperation function, Earlier *earlier) {
  MlirOperation spelled = kernel_build(here(&w->emitter), &w->kernel);
  struct {
    uint8_t digest[32];
    int64_t first;
  } piece = {.first = w->first};
  digest_bytes(function_text(w->pool->arena, w->chip, function), piece.digest, sizeof piece.digest);
  mlirOperationDestroy(spelled);
  const void *key = table_intern(&earlier->digests, &piece, sizeof piece);
  if (table_get(&earlier->outlined, key))
    mlirOperationDestroy(function);
  else
    table_put(&earlier->outlined, key, lower(w, function));
  return table_get(&earlier->outlined, key);
}

// Launches as many of the kernel's workgroups as one launch can hold, from `first`.
static const Outlined *outline_piece(const Chip *chip, MlirOperation module, MlirOperation op,
                                     const Kernel *kernel, int64_t first, Earlier *earlier) {
  ExprPool *pool = kernel->pool;
  Builder kernels = kernel_module(pool->arena, module), host = builder_before(pool->arena, op);
  kernels.location = host.location;
  MlirOperation function = BUILD_OP(&kernels, "gpu.func", .regions = 1,
                                    .attributes = {{"sym_name", string_attribute(host.context, "unnamed")},
                                                   {"gpu.kernel", flag_attribute(host.context, true)}});
  Builder body = build_block(&kernels, function, 0, (Types){});
  Parameters parameters = {pool->arena, .body = body.block};
  Workgroup w = {emitter_create(pool, body), pool, chip, .kernel = on_parameters(kernel, op, &parameters),
                 .first = first};
  w.kernel.origin.fused = w.kernel.origin.notes = (Strings){}; // these belong to the launch
  Types types = types_of(pool->arena, parameters.buffers);
  op_set_attribute(function, "function_type",
                   mlirTypeAttrGet(mlirFunctionTypeGet(host.context, types.count, types.at, 0, nullptr)));
  const Outlined *outlined = lower_once(&w, function, earlier);
  build_launch(&host, symbol_name(mlirBlockGetParentOperation(kernels.block)), outlined, &kernel->origin,
               parameters.buffers);
  return outlined;
}

static bool outline(ExprPool *pool, MlirOperation module, MlirOperation op, Earlier *earlier) {
  const Chip *chip = require_chip(op);
  Kernel kernel = kernel_lift(pool, op);
  const char *fault = chip ? gridwise_fault(chip, &kernel) : nullptr;
  if (!chip || fault)
    return fault && op_error(op, "has a tiling that cannot work: %s", fault);
  for (int64_t first = 0, all = 1; first < all;) {
    const Outlined *piece = outline_piece(chip, module, op, &kernel, first, earlier);
    first += piece->grid;
    all = piece->all;
    if (all > INT32_MAX)
      return error_at(kernel.origin.location,
                      "this needs %ld workgroups, which exceeds the limit of a kernel", (long)all);
  }
  mlirOperationDestroy(op);
  return true;
}

bool gridwise_to_blockwise(ExprPool *pool, MlirOperation module, const Options *) {
  Operations ops = ops_within(pool->arena, module), kernels = {};
  for (int i = 0; i < ops.count; i++)
    if (is_gridwise(ops.at[i]))
      PUSH(pool->arena, kernels, ops.at[i]);
  Earlier earlier = {{.arena = pool->arena}, {.arena = pool->arena}};
  for (int i = 0; i < kernels.count; i++)
    if (!outline(pool, module, kernels.at[i], &earlier))
      return false;
  return true;
}
