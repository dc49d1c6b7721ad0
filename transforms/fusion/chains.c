// Two products in a row are an attention with no softmax. In
//
//   h = relu(x W0)        y = h W1
//
// the columns of h are the keys, W0 is K, and W1 is V. Each tile of h then lives only in registers.
#include "transforms/fusion/fusion.h"

#include "dialect/arch.h"
#include "transforms/fusion/costs.h"
#include "transforms/gridwise/tiling.h"

// A string for a GEMM asks for that GEMM as it is.
static bool asks_for_gemm(const Kernel *kernel) {
  MlirAttribute config = kernel->origin.perf_config;
  bool asks_for_chain = config.ptr && mlirAttributeIsAString(config) &&
                        is_for_chains(string_copy(kernel->pool->arena, mlirStringAttrGetValue(config)));
  return (config.ptr && !asks_for_chain) || kernel->origin.schedule_version.ptr;
}

static bool may_be_link(const Kernel *kernel) {
  return kernel && is_plain_gemm(kernel) && !sums_an_operand(kernel) && !asks_for_gemm(kernel);
}

// The inner product, at the element that `read` takes of its one result.
static bool take_inner(const Kernel *inner, const Expr *read, Kernel *chain) {
  const int64_t *size = inner->extents.of;
  const Write *write = inner->writes.at;
  int64_t elements = size[AXIS_G] * size[AXIS_M] * size[AXIS_N];
  Rewrite flat = at_output_position(inner, axis_variable(inner->pool, AXIS_M, elements));
  Inverse position;
  if (is_update(write) || !expr_is_true(write->guard) ||
      !index_invert(rewrite_index(&flat, write->index), elements, read->index, &position) ||
      position.condition_count)
    return false;
  Rewrite placed = at_output_position(inner, position.index);
  for (RegionName of_queries = REGION_A; of_queries <= REGION_B; of_queries++) {
    const Expr *query = rewrite_expr(&placed, inner->regions[of_queries]),
               *key = rewrite_expr(&placed, inner->regions[other_operand(of_queries)]);
    if (query->uses & USES(AXIS_J) || key->uses & USES(AXIS_M))
      continue;
    chain->regions[REGION_A] = query;
    chain->regions[REGION_B] = key;
    chain->regions[REGION_SCORE] = expr_convert(rewrite_expr(&placed, write->value), inner->pool->f32);
    chain->extents.of[AXIS_K] = size[AXIS_K];
    return true;
  }
  return false;
}

// The kernel that makes a tensor for one reader and nothing else, or null.
static const Kernel *private_producer(const Graph *graph, const Table *readers, const Expr *read) {
  const Kernel *producer = read->opcode == EXPR_READ && expr_is_true(read->operands[0])
                               ? graph_producer(graph, read->value)
                               : nullptr;
  bool has_one_result = may_be_link(producer) && producer->writes.count == 1;
  return has_one_result && sole_reader(graph, readers, read->value) ? producer : nullptr;
}

static bool make_chain(const Graph *graph, const Table *readers, const Kernel *outer, Kernel *out) {
  const Expr *a = outer->regions[REGION_A];
  const Kernel *inner = private_producer(graph, readers, a);
  if (!inner || !type_is_float(a->type) || type_bits(a->type) < 16 ||
      !same_type(a->type, outer->regions[REGION_B]->type))
    return false;
  ExprPool *pool = graph->pool;
  *out = *outer;
  out->kind = KERNEL_GEMM_GEMM;
  int64_t keys = out->extents.of[AXIS_J] = outer->extents.of[AXIS_K];
  Rewrite renamed = {.variables = {[AXIS_K] = kernel_axis(out, AXIS_J)}};
  out->regions[REGION_V] = rewrite_expr(&renamed, outer->regions[REGION_B]);
  out->regions[REGION_FIRST_KEY] = expr_integer(pool, pool->i32, 0);
  out->regions[REGION_LAST_KEY] = expr_integer(pool, pool->i32, keys - 1);
  if (!take_inner(inner, rewrite_expr(&renamed, a), out) || holds_value(kernel_inputs(out), a->value))
    return false;
  origin_merge(pool->arena, &out->origin, &inner->origin);
  if (inner->origin.perf_config.ptr)
    out->origin.perf_config = inner->origin.perf_config;
  kernel_replaces(out, inner);
  kernel_replaces(out, outer);
  return is_cheaper_chained(chip_of(graph->function), out, inner, !wants_one_kernel(graph->function));
}

void chain_products(Graph *graph) {
  Table readers = graph_readers(graph);
  for (int i = 0; i < graph->kernels.count; i++) {
    Kernel *outer = graph->kernels.at[i], chain;
    if (!may_be_link(outer))
      continue;
    if (make_chain(graph, &readers, outer, &chain)) {
      *outer = chain;
    } else if (private_producer(graph, &readers, outer->regions[REGION_B])) {
      Kernel transposed = gemm_transposed(outer);
      if (make_chain(graph, &readers, &transposed, &chain))
        *outer = chain;
    }
  }
  graph_tidy(graph);
}
