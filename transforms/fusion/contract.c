// An fma does not round its product, so no other reader may see that product. It is made here, while each op
// is still a kernel of its own, and so is the same wherever its sum is later computed.
#include "transforms/fusion/fusion.h"

enum { MAX_FOLLOWED_NODES = 64 };

// Whether x could be some product, only moved, negated or chosen. Its difference from an equal one must be 0.
static bool may_be_product(const Graph *graph, const Expr *x, int *budget) {
  if (--*budget < 0)
    return true;
  switch (x->opcode) {
  case EXPR_MULTIPLY: return true;
  case EXPR_READ: {
    const Kernel *producer = graph_producer(graph, x->value);
    const Write *write = producer ? write_of(producer, x->value) : nullptr;
    return write && (is_update(write) || may_be_product(graph, write->value, budget));
  }
  case EXPR_PREFIX: return true; // its first element is a term
  case EXPR_REDUCTION: return x->integer != EXPR_ADD;
  case EXPR_CONVERT:
  case EXPR_NARROW:
  case EXPR_NEGATE:
  case EXPR_ABS: return may_be_product(graph, x->operands[0], budget);
  case EXPR_SELECT:
    return may_be_product(graph, x->operands[1], budget) || may_be_product(graph, x->operands[2], budget);
  case EXPR_MAXIMUM:
  case EXPR_MINIMUM:
  case EXPR_MAXIMUM_NUMBER:
  case EXPR_MINIMUM_NUMBER:
    return may_be_product(graph, x->operands[0], budget) || may_be_product(graph, x->operands[1], budget);
  default: return false;
  }
}

static const Expr *unconverted(const Expr *x) { return x->opcode == EXPR_CONVERT ? x->operands[0] : x; }

// The map that multiplies, if `read` takes its products one for one and nothing else takes them. Else null.
static const Kernel *private_product(const Graph *graph, const Table *readers, const Kernel *sum,
                                     const Expr *read) {
  const Kernel *map = read->opcode == EXPR_READ ? graph_producer(graph, read->value) : nullptr;
  if (!map || !is_plain_map(map) || unconverted(map->writes.at[0].value)->opcode != EXPR_MULTIPLY)
    return nullptr;
  bool is_one_for_one = map->extents.of[AXIS_M] == sum->extents.of[AXIS_M];
  return is_one_for_one && sole_reader(graph, readers, read->value) ? map : nullptr;
}

static void contract_map(const Graph *graph, const Table *readers, Kernel *map) {
  Write *write = map->writes.at;
  const Expr *sum = unconverted(write->value);
  if ((sum->opcode != EXPR_ADD && sum->opcode != EXPR_SUBTRACT) || !type_is_float(sum->type))
    return;
  for (int side = 0; side < 2; side++) {
    const Expr *read = unconverted(sum->operands[side]), *operands[3] = {sum->operands[0], sum->operands[1]};
    const Kernel *product = private_product(graph, readers, map, read);
    if (!product || may_be_product(graph, operands[1 - side], &(int){MAX_FOLLOWED_NODES}))
      continue;
    operands[side] = expr_convert(inline_read(product, read), sum->type);
    write->value = expr_convert(expr_contracted(expr_rebuild(sum, operands, nullptr)), write->value->type);
    origin_merge(graph->pool->arena, &map->origin, &product->origin);
    return;
  }
}

void contract_products(Graph *graph) {
  Table readers = graph_readers(graph);
  for (int i = 0; i < graph->kernels.count; i++)
    if (is_plain_map(graph->kernels.at[i]))
      contract_map(graph, &readers, graph->kernels.at[i]);
}
