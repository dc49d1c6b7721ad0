// TOSA reduces one axis at a time. A sum of sums is one sum, and so nothing need be stored between them.
#include "transforms/fusion/fusion.h"

#include "transforms/gridwise/accesses.h"

static const Expr *unconverted(const Expr *x) {
  return x->opcode == EXPR_CONVERT && type_is_float(x->type) ? x->operands[0] : x;
}

static const Expr *read_of(const Expr *reduction) { return unconverted(live_terms(reduction).term); }

// Null unless the kernel's one result is just that, of the elements of one tensor.
static const Expr *sole_reduction(const Kernel *kernel) {
  if (!kernel || kernel->kind != KERNEL_REDUCE || !writes_each_row(kernel))
    return nullptr;
  const Expr *reduction = unconverted(kernel->writes.at[0].value);
  const Expr *read = reduction->opcode == EXPR_REDUCTION ? read_of(reduction) : nullptr;
  bool is_plain = read && read->opcode == EXPR_READ && expr_is_true(read->operands[0]) &&
                  type_is_float(read->type) == type_is_float(reduction->type);
  return is_plain ? reduction : nullptr;
}

// The read of the first tensor beneath that is no view.
static const Expr *through_views(const Graph *graph, const Table *readers, const Expr *read) {
  const Kernel *view = graph_producer(graph, read->value);
  if (!view || !is_plain_map(view) || !sole_reader(graph, readers, read->value))
    return read;
  const Expr *beneath = inline_read(view, read);
  bool is_view = beneath->opcode == EXPR_READ && expr_is_true(beneath->operands[0]);
  return is_view ? through_views(graph, readers, beneath) : read;
}

static void absorb_inner(const Graph *graph, const Table *readers, Kernel *outer) {
  const Expr *second = sole_reduction(outer);
  const Expr *read = second ? through_views(graph, readers, read_of(second)) : nullptr;
  const Kernel *inner = read ? graph_producer(graph, read->value) : nullptr;
  const Expr *first = sole_reduction(inner);
  if (!first || first->integer != second->integer || !same_type(first->type, second->type) ||
      !sole_reader(graph, readers, read->value))
    return;
  int64_t rows = outer->extents.of[AXIS_K], columns = inner->extents.of[AXIS_K];
  if (rows * outer->extents.of[AXIS_M] != inner->extents.of[AXIS_M])
    return;

  // The axis that is nearer in memory becomes the faster digit.
  const Index *source = read_of(first)->index;
  const Index *at_start =
      index_with(index_with(source, AXIS_K, index_constant(source->pool, 0)), AXIS_M, read->index);
  bool is_inner_faster = step_along_axis(inner, source, AXIS_K) < step_along_axis(outer, at_start, AXIS_K);
  outer->extents.of[AXIS_K] = rows * columns;
  const Index *k = kernel_axis(outer, AXIS_K);
  const Index *row = is_inner_faster ? index_div(k, columns) : index_mod(k, rows);
  const Index *column = is_inner_faster ? index_mod(k, columns) : index_div(k, rows);
  Rewrite both = {.variables = {[AXIS_M] = index_with(read->index, AXIS_K, row), [AXIS_K] = column}};
  Write *write = outer->writes.at;
  Opcode combiner = (Opcode)first->integer;
  const Expr *term = expr_select(expr_substitute(live_terms(second).condition, AXIS_K, row),
                                 rewrite_expr(&both, first->operands[0]),
                                 reduction_identity(graph->pool, combiner, first->type));
  write->value = expr_convert(expr_reduction(combiner, term), write->value->type);
  origin_merge(graph->pool->arena, &outer->origin, &inner->origin);
}

void merge_reductions(Graph *graph) {
  Table readers = graph_readers(graph);
  for (int i = 0; i < graph->kernels.count; i++)
    absorb_inner(graph, &readers, graph->kernels.at[i]);
  graph_tidy(graph);
}
