// Makes the gpu.func of a train, whose buffers become its parameters.
#include "transforms/blockwise/outline.h"

#include "dialect/arch.h"
#include "dialect/launch.h"
#include "dialect/rock.h"
#include "dialect/sized.h"
#include "support/passes.h"
#include "support/text.h"
#include "transforms/graph.h"
#include "transforms/gridwise/live.h"

static Builder kernel_module(Arena *arena, MlirOperation module) {
  MlirBlock top = op_block(module, 0);
  Builder b = {.arena = arena,
               .context = mlirOperationGetContext(module),
               .location = mlirOperationGetLocation(module),
               .block = top,
               .before = mlirBlockGetFirstOperation(top)};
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

static bool is_only_launch(const Train *train) {
  int launching = 0;
  FOR_EACH_OP(op, mlirOperationGetBlock(train->ops.at[0]))
    launching += is_gridwise(op) || op_is(op, "gpu.launch_func");
  return launching == train->ops.count || wants_one_kernel(train->ops.at[0]);
}

// A graph of one launch takes all its arguments and results in order, used or not, as rocMLIR's kernels do.
static Train on_parameters(const Train *train, Parameters *parameters) {
  enum { MAX_POINTERS = 256 }; // a kernel's arguments must fit into 4 KiB
  Arena *arena = parameters->arena;
  MlirBlock host = mlirOperationGetBlock(train->ops.at[0]);
  int count = (int)mlirBlockGetNumArguments(host);
  for (int i = 0, taken = count <= MAX_POINTERS && is_only_launch(train) ? count : 0; i < taken; i++)
    parameter_for(parameters, mlirBlockGetArgument(host, i));
  Train moved = {.precedence.is_known = train->precedence.is_known};
  for (int i = 0; i < train->kernels.count; i++) {
    Kernel kernel =
        kernel_rewritten(&train->kernels.at[i], &(Rewrite){.visit = read_parameter, .context = parameters});
    for (int j = 0; j < kernel.writes.count; j++)
      kernel.writes.at[j].buffer = parameter_for(parameters, kernel.writes.at[j].buffer);
    kernel.origin.fused = kernel.origin.notes = (Strings){}; // these belong to the launch
    kernel.origin.is_beside = false;
    PUSH(arena, moved.kernels, kernel);
  }
  if (train->counters.ptr)
    moved.counters = parameter_for(parameters, train->counters);
  for (RegionName region = REGION_A; region <= REGION_B && moved.precedence.is_known; region++) {
    Exprs reads = expr_find_all(train->kernels.at[0].regions[region], EXPR_READ);
    for (int i = 0; i < reads.count; i++)
      if (holds_value(train->precedence.written, reads.at[i]->value))
        PUSH(arena, moved.precedence.written, parameter_for(parameters, reads.at[i]->value));
  }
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

static const char *kernel_name(const Workgroup *w, MlirOperation function) {
  return name_with_digest(w->pool->arena, kernel_stem(&w->kernel),
                          function_text(w->pool->arena, w->chip, function));
}

static void name_or_share(MlirOperation function, MlirAttribute name) {
  FOR_EACH_OP(other, mlirOperationGetBlock(function))
    if (mlirAttributeEqual(op_attribute(other, "sym_name"), name)) {
      mlirOperationDestroy(function);
      return;
    }
  op_set_attribute(function, "sym_name", name);
}

// What a follower reads is on its way to a result, and no result itself.
static MlirAttribute written_parameters(const Train *train) {
  ExprPool *pool = train->kernels.at[0].pool;
  LIST(int32_t) positions = {};
  Values passed_on = {};
  for (int i = train->kernels.count - 1; i >= 0; i--) {
    const Kernel *kernel = &train->kernels.at[i];
    for (int j = 0; j < kernel->writes.count; j++)
      if (!holds_value(passed_on, kernel->writes.at[j].buffer))
        PUSH(pool->arena, positions, (int32_t)mlirBlockArgumentGetArgNumber(kernel->writes.at[j].buffer));
    Exprs reads = i ? kernel_nodes(kernel, EXPR_READ) : (Exprs){};
    for (int j = 0; j < reads.count; j++)
      PUSH(pool->arena, passed_on, reads.at[j]->value);
  }
  return mlirDenseI32ArrayGet(pool->context, positions.count, positions.at);
}

static const Outlined *lower(Workgroup *w, MlirOperation function, const Train *train) {
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    w->live[axis] = live_extent(&w->kernel, axis);
  Window tile = has_products(&w->kernel) ? lower_products(w) : lower_rows(w);
  if (train->kernels.count > 1)
    lower_followers(w, &tile, train->kernels.at + 1, train->kernels.count - 1, train->counters);
  BUILD_OP(here(&w->emitter), "gpu.return");
  int32_t lanes = w->waves * w->chip->wave_size;
  op_set_attribute(function, "known_block_size",
                   mlirDenseI32ArrayGet(w->pool->context, 3, (int32_t[]){lanes, 1, 1}));
  MlirAttribute workgroups = w->workgroups->count ? size_attribute(w->workgroups) : (MlirAttribute){};
  if (workgroups.ptr)
    op_set_attribute(function, ROCK_WORKGROUPS, workgroups);
  Outlined outlined = {.name = kernel_name(w, function),
                       .grid = w->grid,
                       .lanes = lanes,
                       .all = w->all,
                       .notes = w->kernel.origin.notes,
                       .written = written_parameters(train),
                       .workgroups = workgroups};
  name_or_share(function, string_attribute(w->pool->context, outlined.name));
  return arena_copy(w->pool->arena, &outlined, sizeof outlined);
}

// All that a train's program depends on, as text.
static MlirStringRef spelling_of(Workgroup *w, MlirOperation function, const Train *train) {
  Arena *arena = w->pool->arena;
  Operations spelled = {};
  for (int i = 0; i < train->kernels.count; i++)
    PUSH(arena, spelled, kernel_build(here(&w->emitter), &train->kernels.at[i]));
  Text text = {.arena = arena};
  append_to_text(function_text(arena, w->chip, function), &text);
  for (int i = 0; i < spelled.count; i++)
    mlirOperationDestroy(spelled.at[i]);
  const Precedence *precedence = &train->precedence;
  text_printf(&text, " %ld %d", (long)w->first, precedence->is_known);
  for (int i = 0; i < precedence->written.count; i++)
    text_printf(&text, " %ld", (long)mlirBlockArgumentGetArgNumber(precedence->written.at[i]));
  return mlirStringRefCreate(text.chars, text.length);
}

// A model repeats its layers, so a kernel that reads like an earlier one is not lowered again.
static const Outlined *lower_once(Workgroup *w, MlirOperation function, const Train *train,
                                  Earlier *earlier) {
  uint8_t digest[32];
  digest_bytes(spelling_of(w, function, train), digest, sizeof digest);
  const void *key = table_intern(&earlier->digests, digest, sizeof digest);
  if (table_get(&earlier->outlined, key))
    mlirOperationDestroy(function);
  else
    table_put(&earlier->outlined, key, lower(w, function, train));
  return table_get(&earlier->outlined, key);
}

const Outlined *outline_piece(const Chip *chip, MlirOperation module, const Train *train, int64_t first,
                              Earlier *earlier) {
  ExprPool *pool = train->kernels.at[0].pool;
  Builder kernels = kernel_module(pool->arena, module),
          host = builder_before(pool->arena, train->ops.at[train->ops.count - 1]);
  kernels.location = train->kernels.at[0].origin.location;
  MlirOperation function = BUILD_OP(&kernels, "gpu.func", .regions = 1,
                                    .attributes = {{"sym_name", string_attribute(host.context, "unnamed")},
                                                   {"gpu.kernel", flag_attribute(host.context, true)}});
  Builder body = build_block(&kernels, function, 0, (Types){});
  Parameters parameters = {.arena = pool->arena, .body = body.block};
  Train moved = on_parameters(train, &parameters);
  Workgroup w = {.emitter = emitter_create(pool, body),
                 .pool = pool,
                 .chip = chip,
                 .kernel = moved.kernels.at[0],
                 .first = first,
                 .precedence = moved.precedence};
  Types types = types_of(pool->arena, parameters.buffers);
  op_set_attribute(function, "function_type",
                   mlirTypeAttrGet(mlirFunctionTypeGet(host.context, types.count, types.at, 0, nullptr)));
  const Outlined *outlined = lower_once(&w, function, &moved, earlier);
  build_launch(&host, symbol_name(mlirBlockGetParentOperation(kernels.block)), outlined, train,
               parameters.buffers);
  return outlined;
}
