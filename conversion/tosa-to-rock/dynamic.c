#include "conversion/tosa-to-rock/dynamic.h"

#include "conversion/tosa-to-rock/inference.h"
#include "conversion/tosa-to-rock/ladder.h"

#include <string.h>

bool declared_sizes(Arena *arena, MlirOperation module, Sizes *out_sizes) {
  MlirAttribute list = op_attribute(module, ROCK_SIZES);
  MlirLocation location = mlirOperationGetLocation(module);
  *out_sizes = (Sizes){};
  if (list.ptr && (!mlirAttributeIsAArray(list) || mlirArrayAttrGetNumElements(list) > MAX_SIZES))
    return error_at(location, ROCK_SIZES " must be a list of at most %d sizes", MAX_SIZES);
  for (int i = 0; list.ptr && i < mlirArrayAttrGetNumElements(list); i++) {
    MlirAttribute text = mlirArrayAttrGetElement(list, i);
    Size size;
    Error error;
    if (!size_parse(arena,
                    mlirAttributeIsAString(text) ? string_copy(arena, mlirStringAttrGetValue(text)) : "",
                    &size, &error))
      return error_at(location, ROCK_SIZES ": %s", error.message);
    if (size_number(*out_sizes, size.name, strlen(size.name)) >= 0)
      return error_at(location, "the size %s has two ranges", size.name);
    PUSH(arena, *out_sizes, size);
  }
  return true;
}

// Anything else is left for check_graph to refuse.
static bool needs_inference(MlirOperation function) {
  MlirBlock body = op_block(function, 0);
  bool needs = false;
  for (int i = 0; i < mlirBlockGetNumArguments(body); i++) {
    MlirType type = type_of(mlirBlockGetArgument(body, i));
    bool is_named = argument_attribute(function, i, ROCK_SHAPE).ptr;
    if (!is_named && !(mlirTypeIsATensor(type) && mlirShapedTypeHasStaticShape(type)))
      return false;
    needs |= is_named;
  }
  FOR_EACH_OP(op, body)
    needs |= is_shape_op(op) && !op_is(op, "tosa.const_shape");
  return needs && !mlirBlockGetNextInRegion(body).ptr && !op_attribute(function, ROCK_USUAL).ptr;
}

static bool is_open(Sizes sizes) {
  for (int i = 0; i < sizes.count; i++)
    if (sizes.at[i].least < sizes.at[i].most)
      return true;
  return false;
}

bool has_named_shapes(MlirOperation function) {
  for (int i = 0; i < mlirBlockGetNumArguments(op_block(function, 0)); i++)
    if (argument_attribute(function, i, ROCK_SHAPE).ptr)
      return true;
  return false;
}

bool has_open_sizes(MlirOperation function) {
  MlirAttribute list = op_attribute(mlirOperationGetParentOperation(function), ROCK_SIZES);
  Arena arena = {};
  Sizes sizes = {};
  for (int i = 0; list.ptr && mlirAttributeIsAArray(list) && i < mlirArrayAttrGetNumElements(list); i++) {
    MlirAttribute text = mlirArrayAttrGetElement(list, i);
    Size size;
    if (mlirAttributeIsAString(text) &&
        size_parse(&arena, string_copy(&arena, mlirStringAttrGetValue(text)), &size, &(Error){}))
      PUSH(&arena, sizes, size);
  }
  bool has_ruler = false;
  FOR_EACH_OP(op, op_block(function, 0))
    has_ruler |= is_ruler(op);
  bool found = is_open(sizes) && (has_ruler || has_named_shapes(function));
  arena_free(&arena);
  return found;
}

static bool infer_or_report(Inference *n, MlirOperation function) {
  return infer_sizes(n, function) || op_error(n->op, "%s", n->fault);
}

bool fix_shapes(MlirOperation function, const int64_t *values) {
  if (!needs_inference(function))
    return true;
  Arena arena = {};
  Inference n = {.pool = expr_pool_create(&arena, mlirOperationGetContext(function)),
                 .shapes = &(Table){.arena = &arena}};
  bool ok = declared_sizes(&arena, mlirOperationGetParentOperation(function), &n.sizes);
  int64_t *usual = NEW(&arena, int64_t, n.sizes.count + 1);
  for (int i = 0; i < n.sizes.count; i++)
    usual[i] = n.sizes.at[i].least = n.sizes.at[i].most = values ? values[i] : n.sizes.at[i].most;
  n.usual = usual;
  ok = ok && infer_or_report(&n, function);
  for (int i = 0; i < mlirBlockGetNumArguments(op_block(function, 0)); i++)
    set_argument_attribute(&arena, function, i, ROCK_SHAPE, (MlirAttribute){});
  arena_free(&arena);
  return ok;
}

typedef LIST(MlirAttribute) Attributes;

static void add_condition(const Inference *n, Attributes *list, const char *less, const char *more,
                          const char *why) {
  MlirContext context = n->pool->context;
  const MlirAttribute words[] = {string_attribute(context, less), string_attribute(context, more),
                                 string_attribute(context, why ? why : "")};
  PUSH(n->pool->arena, *list, mlirArrayAttrGet(context, why ? 3 : 2, words));
}

static void set_usual(const Inference *n, MlirOperation function) {
  op_set_attribute(function, ROCK_USUAL, mlirDenseI64ArrayGet(n->pool->context, n->sizes.count, n->usual));
}

// It follows the function in the module. One that no valid sizes could reach is left out.
static void add_plan(const Inference *general, MlirOperation function, const char *measure, const Rung *rung,
                     Operations *plans) {
  Arena *arena = general->pool->arena;
  MlirContext context = general->pool->context;
  Inference n = {
      .pool = general->pool, .sizes = rung->sizes, .usual = rung->usual, .shapes = general->shapes};
  MlirOperation plan = mlirOperationClone(function);
  if (!infer_sizes(&n, plan)) {
    mlirOperationDestroy(plan);
    return;
  }
  Attributes when = {};
  add_condition(&n, &when, measure, arena_printf(arena, "%ld", (long)rung->most), nullptr);
  for (int i = 0; i < n.sizes.count; i++)
    if (n.sizes.at[i].most < general->sizes.at[i].most && strcmp(n.sizes.at[i].name, measure) != 0)
      add_condition(&n, &when, n.sizes.at[i].name, arena_printf(arena, "%ld", (long)n.sizes.at[i].most),
                    nullptr);
  op_set_attribute(plan, ROCK_WHEN, mlirArrayAttrGet(context, when.count, when.at));
  op_set_attribute(plan, ROCK_PLAN_OF, op_attribute(function, "sym_name"));
  set_usual(&n, plan);
  MlirSymbolTable symbols = mlirSymbolTableCreate(mlirOperationGetParentOperation(function));
  mlirBlockInsertOwnedOperationAfter(mlirOperationGetBlock(function),
                                     plans->count ? plans->at[plans->count - 1] : function, plan);
  mlirSymbolTableInsert(symbols, plan); // makes the name unique
  mlirSymbolTableDestroy(symbols);
  PUSH(arena, *plans, plan);
}

// A first inference shows which quantity the time depends on most.
static bool find_ladder(Inference n, MlirOperation function, Ladder *out_ladder) {
  int64_t *most = NEW(n.pool->arena, int64_t, n.sizes.count);
  for (int i = 0; i < n.sizes.count; i++)
    most[i] = n.sizes.at[i].most;
  n.usual = most;
  MlirOperation trial = mlirOperationClone(function);
  bool ok = infer_or_report(&n, trial);
  if (ok)
    *out_ladder = ladder_for(n.pool, trial, n.sizes);
  mlirOperationDestroy(trial);
  return ok;
}

bool plan_function(ExprPool *pool, MlirOperation function, Table *shapes, Operations *out_plans) {
  if (!needs_inference(function) || !has_open_sizes(function))
    return fix_shapes(function, nullptr);
  Inference n = {.pool = pool, .shapes = shapes};
  Ladder ladder = {};
  if (!declared_sizes(pool->arena, mlirOperationGetParentOperation(function), &n.sizes) ||
      !find_ladder(n, function, &ladder))
    return false;
  for (int i = 0; i < ladder.rungs.count; i++)
    add_plan(&n, function, ladder.measure, &ladder.rungs.at[i], out_plans);
  n.usual = ladder.usual;
  if (!infer_or_report(&n, function))
    return false;
  Attributes requirements = {};
  for (const Requirement *r = n.requirements.at; r < n.requirements.at + n.requirements.count; r++)
    add_condition(&n, &requirements, formula_of(r->less), formula_of(r->more), r->why);
  op_set_attribute(function, ROCK_REQUIRES,
                   mlirArrayAttrGet(pool->context, requirements.count, requirements.at));
  set_usual(&n, function);
  return true;
}
