#include "dialect/kernel.h"

#include "dialect/rock.h"
#include "dialect/sized.h"
#include "support/text.h"

#include <string.h>

enum {
  G = USES(AXIS_G),
  M = USES(AXIS_M),
  N = USES(AXIS_N),
  K = USES(AXIS_K),
  J = USES(AXIS_J),
  S = USES(AXIS_S)
};

#define CHAIN_REGIONS                                                                                        \
  [REGION_A] = {.axes = G | M | K}, [REGION_B] = {.axes = G | K | J}, [REGION_V] = {.axes = G | N | J},      \
  [REGION_SCORE] = {.axes = G | M | J, .arguments = {"product"}}, [REGION_FIRST_KEY] = {.axes = G | M},      \
  [REGION_LAST_KEY] = {.axes = G | M}

const KernelForm kernel_forms[KERNEL_KIND_COUNT] = {
    [KERNEL_MAP] = {.name = "map", .op = &rock_map_op, .regions = {{.axes = M}}},
    [KERNEL_REDUCE] = {.name = "reduce",
                       .op = &rock_reduce_op,
                       .gridwise_op = &rock_gridwise_rows_op,
                       .regions = {{.axes = G | M | K}}},
    [KERNEL_GEMM] = {.name = "gemm",
                     .op = &rock_gemm_op,
                     .gridwise_op = &rock_gridwise_gemm_op,
                     .yielding = REGION_B + 1,
                     .regions = {[REGION_A] = {.axes = G | M | K},
                                 [REGION_B] = {.axes = G | N | K | S},
                                 {.axes = G | M | N, .arguments = {"product", "a_sum", "b_sum"}}}},
    [KERNEL_GEMM_GEMM] = {.name = "gemm_gemm",
                          .op = &rock_gemm_gemm_op,
                          .gridwise_op = &rock_gridwise_gemm_gemm_op,
                          .yielding = REGION_COUNT,
                          .regions = {CHAIN_REGIONS, {.axes = G | M | N, .arguments = {"weighted"}}}},
    [KERNEL_ATTENTION] = {.name = "attention",
                          .op = &rock_attention_op,
                          .gridwise_op = &rock_gridwise_attention_op,
                          .yielding = REGION_COUNT,
                          .regions = {CHAIN_REGIONS,
                                      {.axes = G | M | N | USES(AXIS_PART),
                                       .arguments = {"weighted", "max", "sum"}}}},
};

const KernelForm *kernel_form_of(MlirOperation op) {
  const OpDef *def = op.ptr ? bridge_op_def(op) : nullptr;
  for (int i = 0; def && i < COUNT(kernel_forms); i++)
    if (def == kernel_forms[i].op || def == kernel_forms[i].gridwise_op)
      return &kernel_forms[i];
  return nullptr;
}

bool is_gridwise(MlirOperation op) {
  return kernel_form_of(op) && op_is_row(op, kernel_form_of(op)->gridwise_op);
}

Uses region_axes(const KernelForm *form, int position, const Extents *extents) {
  Axis optional = form->yielding ? AXIS_S : AXIS_G;
  Uses axes = form->regions[position].axes;
  return extents->of[optional] > 1 ? axes : axes & ~USES(optional);
}

bool has_products(const Kernel *kernel) { return kernel_forms[kernel->kind].yielding > REGION_B; }
bool is_chain(const Kernel *kernel) { return kernel_forms[kernel->kind].yielding > REGION_V; }

bool has_norm(const Kernel *kernel) {
  return kernel->kind == KERNEL_GEMM && expr_find_all(kernel->regions[REGION_A], EXPR_REDUCTION).count;
}

bool orders_rows(const Kernel *kernel) {
  return kernel->kind == KERNEL_REDUCE &&
         (kernel_nodes(kernel, EXPR_PREFIX).count || kernel_nodes(kernel, EXPR_SORTED).count);
}

bool is_plain_gemm(const Kernel *kernel) {
  return kernel->kind == KERNEL_GEMM && kernel->extents.of[AXIS_S] == 1 && !has_norm(kernel);
}

Kernel kernel_create(ExprPool *pool, KernelKind kind, MlirLocation location) {
  return (Kernel){.kind = kind, .pool = pool, .extents = unit_extents(), .origin = {.location = location}};
}

const Index *kernel_axis(const Kernel *kernel, Axis axis) {
  return axis_variable(kernel->pool, axis, kernel->extents.of[axis]);
}

MlirType product_type(const Kernel *kernel) {
  bool is_real = type_is_float(kernel->regions[REGION_A]->type) || kernel->scales[REGION_A];
  return is_real ? kernel->pool->f32 : kernel->pool->i32;
}

bool scales_sums(const Kernel *kernel) {
  return kernel->scales[REGION_A] && type_is_float(kernel->scales[REGION_A]->type);
}

bool has_exponents(const Kernel *kernel) { return kernel->scales[REGION_A] && !scales_sums(kernel); }

Strings strings_of(Arena *arena, MlirAttribute array) {
  Strings strings = {};
  for (int i = 0; array.ptr && mlirAttributeIsAArray(array) && i < mlirArrayAttrGetNumElements(array); i++)
    if (mlirAttributeIsAString(mlirArrayAttrGetElement(array, i)))
      PUSH(arena, strings, string_copy(arena, mlirStringAttrGetValue(mlirArrayAttrGetElement(array, i))));
  return strings;
}

MlirAttribute strings_attribute(Builder *b, Strings strings) {
  MlirAttribute *elements = NEW(b->arena, MlirAttribute, strings.count);
  for (int i = 0; i < strings.count; i++)
    elements[i] = string_attribute(b->context, strings.at[i]);
  return strings.count ? mlirArrayAttrGet(b->context, strings.count, elements) : (MlirAttribute){};
}

static Uses reduced_axes_of(MlirOperation op) {
  MlirAttribute reduces = op_attribute(op, "reduces");
  Uses axes = 0;
  for (Axis axis = AXIS_M; reduces.ptr && axis <= AXIS_N; axis++)
    axes |= axes_of(reduces).of[axis] > 1 ? USES(axis) : 0;
  return axes;
}

static MlirAttribute reduced_axes_attribute(const Kernel *kernel) {
  Extents reduced = unit_extents();
  for (Axis axis = AXIS_M; axis <= AXIS_N; axis++)
    reduced.of[axis] = kernel->reduced & USES(axis) ? kernel->extents.of[axis] : 1;
  return kernel->reduced ? axes_attribute(kernel->pool->context, &reduced) : (MlirAttribute){};
}

Kernel kernel_lift(ExprPool *pool, MlirOperation op) {
  const KernelForm *form = kernel_form_of(op);
  Kernel kernel = {.kind = (KernelKind)(form - kernel_forms),
                   .pool = pool,
                   .extents = axes_of(op_attribute(op, "axes")),
                   .reduced = form->yielding ? reduced_axes_of(op) : 0,
                   .origin = {.location = mlirOperationGetLocation(op),
                              .fused = strings_of(pool->arena, op_attribute(op, "fused")),
                              .notes = strings_of(pool->arena, op_attribute(op, "notes")),
                              .perf_config = op_attribute(op, "perf_config"),
                              .schedule_version = op_attribute(op, "schedule_version"),
                              .stem = op_attribute(op, "stem"),
                              .replaces = strings_of(pool->arena, op_attribute(op, "replaces")),
                              .combines = op_attribute(op, "combines").ptr,
                              .is_beside = op_attribute(op, "beside").ptr,
                              .follows = is_gridwise(op) ? op_attribute(op, "follows") : (MlirAttribute){}},
                   .tiling = is_gridwise(op) ? op_attribute(op, "tiling") : (MlirAttribute){}};
  Lifter lifter = lifter_create(pool);
  for (int i = 0; i <= form->yielding; i++) {
    Region region =
        lift_region(&lifter, op_block(op, i), region_axes(form, i, &kernel.extents), &kernel.extents);
    if (i < form->yielding)
      kernel.regions[i] = region.yields.at[0];
    if (region.yields.count > 1)
      kernel.scales[i] = region.yields.at[1];
    kernel.writes = region.writes;
  }
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    kernel.writes.at[i].result = op_result(op, i);
  return kernel;
}

static Types argument_types(const Kernel *kernel, int position, const Region *region) {
  if (!has_products(kernel))
    return (Types){};
  Nodes all = {};
  for (int i = 0; i < region->yields.count; i++)
    nodes_add(&all, region->yields.at[i]);
  for (int i = 0; i < region->writes.count; i++)
    nodes_add_write(&all, &region->writes.at[i]);
  MlirType type = position == REGION_SCORE ? product_type(kernel) : epilogue_argument(kernel, 0)->type;
  Types types = {};
  for (int i = 0; i < all.nodes.count; i++)
    while (all.nodes.at[i]->opcode == EXPR_ARGUMENT && types.count <= all.nodes.at[i]->integer)
      PUSH(kernel->pool->arena, types, type);
  return types;
}

static Region region_named(const Kernel *kernel, RegionName region) {
  Region built = {};
  PUSH(kernel->pool->arena, built.yields, kernel->regions[region]);
  if (region <= REGION_B && kernel->scales[region])
    PUSH(kernel->pool->arena, built.yields, kernel->scales[region]);
  return built;
}

MlirOperation kernel_build(Builder *b, const Kernel *kernel) {
  const KernelForm *form = &kernel_forms[kernel->kind];
  const Origin *origin = &kernel->origin;
  Types results = {};
  for (int i = 0; i < kernel->writes.count; i++)
    if (mlirTypeIsATensor(type_of(kernel->writes.at[i].buffer)))
      PUSH(b->arena, results, type_of(kernel->writes.at[i].buffer));
  b->location = origin->location;
  MlirOperation op = BUILD_OP(b, kernel->tiling.ptr ? form->gridwise_op : form->op, .types = results,
                              .attributes = {{"axes", axes_attribute(b->context, &kernel->extents)},
                                             {"tiling", kernel->tiling},
                                             {"reduces", reduced_axes_attribute(kernel)},
                                             {"fused", strings_attribute(b, origin->fused)},
                                             {"notes", strings_attribute(b, origin->notes)},
                                             {"perf_config", origin->perf_config},
                                             {"schedule_version", origin->schedule_version},
                                             {"stem", origin->stem},
                                             {"replaces", strings_attribute(b, origin->replaces)},
                                             {"combines", flag_attribute(b->context, origin->combines)},
                                             {"beside", flag_attribute(b->context, origin->is_beside)},
                                             {"follows", origin->follows}});
  Emitter emitter = emitter_create(kernel->pool, *b);
  scope_close(&emitter); // each region stands alone
  for (int i = 0; i <= form->yielding; i++) {
    Region region = i < form->yielding ? region_named(kernel, i) : (Region){.writes = kernel->writes};
    emit_region(&emitter, op, i, region_axes(form, i, &kernel->extents), argument_types(kernel, i, &region),
                region);
  }
  return op;
}

Rewrite at_output_position(const Kernel *kernel, const Index *position) {
  const int64_t *size = kernel->extents.of;
  return (Rewrite){.variables = {index_div(position, size[AXIS_M] * size[AXIS_N]),
                                 index_digit(position, size[AXIS_N], size[AXIS_M]),
                                 index_mod(position, size[AXIS_N])}};
}

Kernel kernel_rewritten(const Kernel *kernel, Rewrite *rewrite) {
  Kernel result = *kernel;
  result.writes = (Writes){};
  for (int i = 0; i < kernel_forms[kernel->kind].yielding; i++)
    result.regions[i] = rewrite_expr(rewrite, kernel->regions[i]);
  for (int i = 0; i < COUNT(kernel->scales) && kernel->scales[i]; i++)
    result.scales[i] = rewrite_expr(rewrite, kernel->scales[i]);
  for (int i = 0; i < kernel->writes.count; i++)
    PUSH(kernel->pool->arena, result.writes, rewrite_write(rewrite, kernel->writes.at[i]));
  return result;
}

Exprs kernel_nodes(const Kernel *kernel, Opcode opcode) {
  Arena scratch = {};
  Nodes all = {.seen.arena = &scratch};
  for (int i = 0; i < kernel_forms[kernel->kind].yielding; i++)
    nodes_add(&all, kernel->regions[i]);
  for (int i = 0; i < COUNT(kernel->scales) && kernel->scales[i]; i++)
    nodes_add(&all, kernel->scales[i]);
  for (int i = 0; i < kernel->writes.count; i++)
    nodes_add_write(&all, &kernel->writes.at[i]);
  Exprs found = nodes_with(&all, opcode);
  arena_free(&scratch);
  return found;
}

bool try_batch_digits(Kernel *kernel, bool (*rewrite)(Kernel *, int64_t, int64_t)) {
  int64_t batches = kernel->extents.of[AXIS_G];
  LIST(int64_t) divisors = {}; // rising, up to the square root
  for (int64_t divisor = 1; divisor * divisor <= batches; divisor++)
    if (batches % divisor == 0)
      PUSH(kernel->pool->arena, divisors, divisor);
  for (int i = divisors.count - 1; i >= 0; i--)
    if (divisors.at[i] * divisors.at[i] < batches)
      PUSH(kernel->pool->arena, divisors, batches / divisors.at[i]);
  for (int i = divisors.count - 1; i > 0; i--)
    for (int j = 0; j < divisors.count; j++)
      if (batches / divisors.at[i] % divisors.at[j] == 0 && rewrite(kernel, divisors.at[j], divisors.at[i]))
        return true;
  return false;
}

const Expr *common_guard(const Kernel *kernel) {
  const Expr *common = expr_bool(kernel->pool, true);
  Exprs conjuncts = kernel->writes.count ? expr_conjuncts(kernel->writes.at[0].guard) : (Exprs){};
  for (int i = 0; i < conjuncts.count; i++) {
    bool is_common = true;
    for (const Write *write = kernel->writes.at; write < kernel->writes.at + kernel->writes.count; write++)
      is_common &= expr_and(write->guard, conjuncts.at[i]) == write->guard;
    common = is_common ? expr_and(common, conjuncts.at[i]) : common;
  }
  return common;
}

const Expr *epilogue_argument(const Kernel *kernel, int position) {
  return expr_argument(kernel->pool, position, is_chain(kernel) ? kernel->pool->f32 : product_type(kernel));
}

bool epilogue_uses(const Kernel *kernel, int argument) {
  Nodes all = {};
  for (int i = 0; i < kernel->writes.count; i++)
    nodes_add_write(&all, &kernel->writes.at[i]);
  return table_get(&all.seen, epilogue_argument(kernel, argument)) != nullptr;
}

bool sums_an_operand(const Kernel *gemm) {
  bool may = gemm->kind == KERNEL_GEMM && gemm->extents.of[AXIS_S] == 1;
  return may && (epilogue_uses(gemm, ARGUMENT_A_SUM) || epilogue_uses(gemm, ARGUMENT_B_SUM));
}

Axis side_of(RegionName operand) { return operand == REGION_A ? AXIS_M : AXIS_N; }

const Expr *of_sibling(const Expr *x, int sibling) {
  return expr_substitute(x, AXIS_S, index_constant(&x->pool->indices, sibling));
}

const Expr *sibling_operand(const Kernel *gemm, int sibling) {
  return of_sibling(gemm->regions[REGION_B], sibling);
}

const Expr *by_sibling(Exprs each) {
  const Expr *chosen = each.at[each.count - 1];
  const Index *s = axis_variable(chosen->pool, AXIS_S, each.count);
  for (int i = each.count - 2; i >= 0; i--)
    chosen = expr_select(expr_below(s, i + 1), each.at[i], chosen);
  return chosen;
}

// The axes along which a write's place changes. If the kernel's sums decide the place, that is all of them,
// except that a softmax's maximum and sum are the same along n.
static Uses axes_of_place(const Kernel *kernel, const Write *write) {
  Uses uses = write->index->uses | write->guard->uses;
  if (!(uses & USES(VARIABLE_LOCAL)))
    return uses;
  Nodes all = {};
  nodes_add_write(&all, write);
  const Expr *weighted = expr_argument(kernel->pool, ARGUMENT_WEIGHTED, kernel->pool->f32);
  bool is_per_row = kernel->kind == KERNEL_ATTENTION && !table_get(&all.seen, weighted);
  return uses | (is_per_row ? ~USES(AXIS_N) : ~(Uses)0);
}

Write written_once(const Kernel *kernel, Write write, Uses axes) {
  Uses ignored = axes & ~axes_of_place(kernel, &write);
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    if (ignored & USES(axis))
      write.guard = expr_and(write.guard, expr_below(kernel_axis(kernel, axis), 1));
  return write;
}

MlirValue build_temporary(Builder *b, MlirType element, const Index *count) {
  return BUILD(
      b, "memref.alloc", .type = memref_of_count(count, element),
      .attributes = {{"operandSegmentSizes", mlirDenseI32ArrayGet(b->context, 2, (int32_t[]){0, 0})}});
}

const char *kernel_stem(const Kernel *kernel) {
  Text stem = {.arena = kernel->pool->arena};
  if (kernel->origin.stem.ptr && mlirAttributeIsAString(kernel->origin.stem))
    return string_copy(stem.arena, mlirStringAttrGetValue(kernel->origin.stem));
  bool reduces_nothing = kernel->kind == KERNEL_REDUCE && kernel->extents.of[AXIS_K] == 1;
  const KernelForm *form = &kernel_forms[reduces_nothing ? KERNEL_MAP : kernel->kind];
  text_printf(&stem, "%s", kernel->origin.combines ? "combine" : form->name);
  if (form->yielding)
    text_printf(&stem, "_%s", type_text(stem.arena, kernel->regions[REGION_A]->type));
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    if (kernel->extents.of[axis] > 1)
      text_printf(&stem, "_%s%ld", axis_name(axis), (long)kernel->extents.of[axis]);
  if (has_norm(kernel))
    text_printf(&stem, "_norm");
  return text_string(&stem);
}

void kernel_note(Kernel *kernel, const char *format, ...) {
  Text text = {.arena = kernel->pool->arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&text, format, arguments);
  va_end(arguments);
  PUSH(text.arena, kernel->origin.notes, text_string(&text));
}

// A new list, since copies of an origin share the old one.
static Strings strings_union(Arena *arena, Strings first, Strings second) {
  Strings all = {};
  for (int i = 0; i < first.count + second.count; i++) {
    const char *string = i < first.count ? first.at[i] : second.at[i - first.count];
    int seen = 0;
    while (seen < all.count && strcmp(all.at[seen], string) != 0)
      seen++;
    if (seen == all.count)
      PUSH(arena, all, string);
  }
  return all;
}

void kernel_replaces(Kernel *merged, const Kernel *product) {
  const char *stem = kernel_stem(product);
  merged->origin.replaces = strings_union(merged->pool->arena, merged->origin.replaces, (Strings){&stem, 1});
}

void origin_merge(Arena *arena, Origin *into, const Origin *from) {
  enum { MAX_LOCATIONS = 64 }; // a longer list would take quadratic time, and tell no more
  if (!mlirLocationIsAFused(into->location) ||
      mlirLocationFusedGetNumLocations(into->location) < MAX_LOCATIONS)
    into->location =
        mlirLocationFusedGet(mlirLocationGetContext(into->location), 2,
                             (MlirLocation[]){into->location, from->location}, (MlirAttribute){});
  into->fused = strings_union(arena, into->fused, from->fused);
  into->notes = strings_union(arena, into->notes, from->notes);
  into->replaces = strings_union(arena, into->replaces, from->replaces);
}
