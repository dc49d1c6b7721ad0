// Runs the patterns over each graph, and then fuses what they made.
#include "conversion/tosa-to-rock/patterns.h"

#include "conversion/tosa-to-rock/dynamic.h"
#include "scalar/constants.h"
#include "transforms/optimise.h"
#include "transforms/passes.h"

typedef struct {
  ExprPool *pool;
  const Table *shapes;
  Table shared;
  bool rewrote, failed;
} Conversion;

typedef struct {
  Conversion *conversion;
  const Pattern *pattern;
} BoundPattern;

// Null once an error is reported.
static MlirValue build_kernel_for(MlirOperation op, Conversion *conversion, const Pattern *pattern,
                                  MlirValue *out_second) {
  Site site = site_for_result(op, 0, conversion->pool, conversion->shapes);
  site.opcode = pattern->opcode;
  site.shared = &conversion->shared;
  const Expr *element = pattern->element(&site);
  *out_second = site.second_result;
  return element ? build_site(&site, element) : (MlirValue){};
}

static MlirLogicalResult rewrite_op(MlirRewritePattern, MlirOperation op, MlirPatternRewriter rewriter,
                                    void *bound) {
  Conversion *conversion = ((BoundPattern *)bound)->conversion;
  const Pattern *pattern = ((BoundPattern *)bound)->pattern;
  if (conversion->failed)
    return mlirLogicalResultFailure();
  Builder b = builder_before(conversion->pool->arena, op);
  MlirValue results[2] = {};
  results[0] = pattern->element ? build_kernel_for(op, conversion, pattern, &results[1])
                                : build_tensor_constant(&b, op_attribute(op, "values"));
  conversion->rewrote = true;
  conversion->failed = !results[0].ptr;
  if (conversion->failed)
    return mlirLogicalResultFailure();
  mlirRewriterBaseReplaceOpWithValues(mlirPatternRewriterAsBase(rewriter), op, mlirOperationGetNumResults(op),
                                      results);
  return mlirLogicalResultSuccess();
}

static void apply_patterns(Conversion *conversion, MlirOperation function) {
  static const Pattern constant_patterns[] = {{.name = "tosa.const"}, {}};
  const Pattern *tables[] = {constant_patterns,     view_patterns,     elementwise_patterns,
                             summing_patterns,      window_patterns,   quantized_patterns,
                             block_scaled_patterns, ordering_patterns, routing_patterns};
  MlirContext context = conversion->pool->context;
  MlirRewritePatternSet set = mlirRewritePatternSetCreate(context);
  for (int i = 0; i < COUNT(tables); i++)
    for (const Pattern *pattern = tables[i]; pattern->name; pattern++) {
      BoundPattern *bound =
          arena_copy(conversion->pool->arena, &(BoundPattern){conversion, pattern}, sizeof *bound);
      mlirRewritePatternSetAdd(
          set, mlirOpRewritePatternCreate(string_ref(pattern->name), 1, context,
                                          (MlirRewritePatternCallbacks){.matchAndRewrite = rewrite_op}, bound,
                                          0, nullptr));
    }
  MlirFrozenRewritePatternSet frozen = mlirFreezeRewritePattern(set);
  mlirWalkAndApplyPatterns(function, frozen);
  mlirFrozenRewritePatternSetDestroy(frozen);
  mlirRewritePatternSetDestroy(set);
}

static bool check_converted(MlirOperation op) {
  if (op_is(op, "tosa.custom")) {
    MlirStringRef name = mlirStringAttrGetValue(op_attribute(op, "operator_name"));
    return op_error(op, "names the operator '%.*s', which rock does not know", (int)name.length, name.data);
  }
  if (op_is(op, "arith.constant") && mlirTypeIsATensor(type_of(op_result(op, 0))))
    return constant_of_tensor(op_result(op, 0), &(Constant){}) ||
           error_at(mlirOperationGetLocation(op),
                    "the data of this constant is missing or of the wrong size");
  return is_graph_op(op) || op_error(op, "is not supported by rock");
}

static bool convert_function(ExprPool *pool, MlirOperation function, const Table *shapes, bool fuses) {
  Conversion conversion = {.pool = pool, .shapes = shapes, .shared = {.arena = pool->arena}};
  if (!check_graph(pool, function))
    return false;
  mark_casts(function);
  apply_patterns(&conversion, function);
  if (conversion.failed)
    return false;
  erase_unused_ops(function);
  FOR_EACH_OP(op, op_block(function, 0))
    if (!check_converted(op))
      return false;
  if (conversion.rewrote && fuses) {
    Graph graph = graph_lift(pool, function);
    if (!optimise_graph(&graph))
      return false;
    graph_rebuild(&graph);
  }
  return true;
}

static bool convert_with_plans(ExprPool *pool, MlirOperation function, bool fuses) {
  Table shapes = {.arena = pool->arena};
  Operations plans = {};
  if (!inline_calls(function))
    return false;
  erase_unused_ops(function);
  bool ok =
      plan_function(pool, function, &shapes, &plans) && convert_function(pool, function, &shapes, fuses);
  for (int i = 0; ok && i < plans.count; i++)
    ok = convert_function(pool, plans.at[i], &shapes, fuses);
  return ok;
}

bool tosa_to_rock(ExprPool *pool, MlirOperation module, const Options *options) {
  Operations graphs = graph_functions(pool->arena, module);
  for (int i = 0; i < graphs.count; i++)
    if (!convert_with_plans(pool, graphs.at[i], options->fuse))
      return false;
  return true;
}
