// A reduction that reads the results of another, over rows of the same short length, computes them again and
// saves that launch. Where a graph splits its keys, each column of the output then finds the maximum over the
// parts for itself.
#include "transforms/fusion/fusion.h"

enum { MAX_REPEATED_ROW = 128 };

typedef struct {
  const Graph *graph;
  const Kernel *producer;
} Repetition;

// The producer's row is found from the row's first element, and must then explain all the others.
const Expr *row_recomputed(const Kernel *rows, const Expr *read) {
  const Write *write = write_of(rows, read->value);
  const Index *zero = index_constant(read->index->pool, 0);
  Inverse row;
  if (orders_rows(rows) || is_update(write) || !expr_is_true(write->guard) ||
      !expr_is_true(read->operands[0]) ||
      !index_invert(index_with(write->index, AXIS_K, zero), rows->extents.of[AXIS_M],
                    index_with(read->index, AXIS_K, zero), &row) ||
      row.condition_count || index_with(write->index, AXIS_M, row.index) != read->index)
    return nullptr;
  return expr_substitute(write->value, AXIS_M, row.index);
}

static const Expr *repeat_reduction(Rewrite *rewrite, const Expr *x) {
  const Repetition *repetition = rewrite->context;
  bool is_theirs =
      x->opcode == EXPR_READ && graph_producer(repetition->graph, x->value) == repetition->producer;
  const Expr *repeated = is_theirs ? row_recomputed(repetition->producer, x) : nullptr;
  return repeated ? repeated : x;
}

static bool depends_on_order(const Kernel *rows) {
  Exprs reductions = kernel_nodes(rows, EXPR_REDUCTION);
  for (int i = 0; i < reductions.count; i++) {
    Opcode combiner = (Opcode)reductions.at[i]->integer;
    if (type_is_float(reductions.at[i]->type) && (combiner == EXPR_ADD || combiner == EXPR_MULTIPLY))
      return true;
  }
  return false;
}

static bool has_one_reader(const Graph *graph, const Table *readers, const Kernel *producer) {
  const Kernel *only = nullptr;
  for (const Write *write = producer->writes.at; write < producer->writes.at + producer->writes.count;
       write++) {
    const Kernel *reader = sole_reader(graph, readers, write->result);
    if (!reader || (only && reader != only))
      return false;
    only = reader;
  }
  return true;
}

// Another kernel adds floats in another order. So it may repeat a sum only if nobody sees the first.
static bool repeat_in(const Graph *graph, const Table *readers, const Kernel *producer, Kernel *reader) {
  if (!producer || producer->kind != KERNEL_REDUCE ||
      producer->extents.of[AXIS_K] != reader->extents.of[AXIS_K] ||
      producer->extents.of[AXIS_M] >= reader->extents.of[AXIS_M])
    return false;
  Kernel repeating = kernel_rewritten(
      reader, &(Rewrite){.visit = repeat_reduction, .context = &(Repetition){graph, producer}});
  bool replaces = has_one_reader(graph, readers, producer) && !reads_kernel(graph, &repeating, producer);
  int reductions = kernel_nodes(&repeating, EXPR_REDUCTION).count;
  bool changes =
      reductions > kernel_nodes(reader, EXPR_REDUCTION).count || !reads_kernel(graph, &repeating, producer);
  if (!changes || reductions > MAX_REDUCTIONS || (depends_on_order(producer) && !replaces))
    return false;
  origin_merge(graph->pool->arena, &repeating.origin, &producer->origin);
  *reader = repeating;
  return true;
}

void inline_short_reductions(Graph *graph) {
  Table readers = graph_readers(graph);
  for (int i = 0; i < graph->kernels.count; i++) {
    Kernel *reader = graph->kernels.at[i];
    bool is_short = reader->kind == KERNEL_REDUCE && reader->extents.of[AXIS_K] <= MAX_REPEATED_ROW;
    Values inputs = is_short ? kernel_inputs(reader) : (Values){};
    for (int j = 0; j < inputs.count; j++)
      if (repeat_in(graph, &readers, graph_producer(graph, inputs.at[j]), reader))
        graph_add_reader(&readers, reader);
  }
  graph_tidy(graph);
}
