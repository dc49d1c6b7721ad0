// PyTorch widens the operands of a 16-bit matmul or attention to f32, only to ask for f32 sums. The products
// of the 16-bit numbers are the same, and their instructions are many times as fast.
#include "transforms/fusion/fusion.h"

#include "dialect/arch.h"

typedef struct {
  const Expr *read; // null if the operand is not a multiple of a view of a 16-bit tensor
  double scale;
  Origin origin;
} Narrow;

static Narrow narrow_source(const Graph *graph, const Kernel *product, RegionName region) {
  Narrow narrow = {.scale = 1, .origin.location = product->origin.location};
  for (const Expr *x = product->regions[region]; same_type(x->type, graph->pool->f32);) {
    x = without_factors(x, &narrow.scale);
    const Expr *source = x->opcode == EXPR_CONVERT ? x->operands[0] : x;
    if (source->opcode != EXPR_READ)
      break;
    if (source != x) {
      bool has_16_bits = type_is_float(source->type) && type_bits(source->type) == 16;
      narrow.read = has_16_bits && may_follow_product(narrow.scale) ? source : nullptr;
      break;
    }
    const Kernel *map = graph_producer(graph, x->value);
    if (!map || !is_plain_map(map))
      break;
    origin_merge(graph->pool->arena, &narrow.origin, &map->origin);
    x = inline_read(map, x);
  }
  return narrow;
}

static void take_operand(Kernel *product, RegionName region, const Narrow *narrow) {
  product->regions[region] = narrow->read;
  origin_merge(product->pool->arena, &product->origin, &narrow->origin);
}

// Whether a tensor is rounded to 16 bits before anything but maps takes it.
static bool ends_narrow(const Graph *graph, const Table *readers, MlirValue tensor, int depth) {
  enum { MAX_DEPTH = 16 };
  if (type_bits(type_of(tensor)) <= 16)
    return true;
  const Kernel *next = depth < MAX_DEPTH ? sole_reader(graph, readers, tensor) : nullptr;
  return next && is_plain_map(next) && ends_narrow(graph, readers, next->writes.at[0].result, depth + 1);
}

// The weights are then rounded as V is, which only a result that is rounded too may allow.
static void narrow_values(const Graph *graph, const Table *readers, Kernel *attention) {
  Narrow v = narrow_source(graph, attention, REGION_V);
  bool allowed = v.read && v.scale == 1;
  for (const Write *write = attention->writes.at; write < attention->writes.at + attention->writes.count;
       write++)
    allowed &= !(write_uses(write) & USES(AXIS_N)) || ends_narrow(graph, readers, write->result, 0);
  if (allowed)
    take_operand(attention, REGION_V, &v);
}

void narrow_products(Graph *graph) {
  const Chip *chip = chip_of(graph->function);
  if (!chip || chip->flushes_denormals)
    return;
  ExprPool *pool = graph->pool;
  Table readers = graph_readers(graph);
  for (int i = 0; i < graph->kernels.count; i++) {
    Kernel *product = graph->kernels.at[i];
    if (!is_plain_gemm(product) && product->kind != KERNEL_ATTENTION)
      continue;
    Narrow a = narrow_source(graph, product, REGION_A), b = narrow_source(graph, product, REGION_B);
    if (!a.read || !b.read || !same_type(a.read->type, b.read->type))
      continue;
    take_operand(product, REGION_A, &a);
    take_operand(product, REGION_B, &b);
    Rewrite scaled = {.arguments = {[ARGUMENT_PRODUCT] = expr_with(
                                        EXPR_MULTIPLY, expr_argument(pool, ARGUMENT_PRODUCT, pool->f32),
                                        a.scale * b.scale)}};
    if (product->kind == KERNEL_GEMM) {
      *product = kernel_rewritten(product, &scaled);
    } else {
      product->regions[REGION_SCORE] = rewrite_expr(&scaled, product->regions[REGION_SCORE]);
      narrow_values(graph, &readers, product);
    }
  }
}
