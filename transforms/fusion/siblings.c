// Two products that share A, where the epilogue of the second reads what the first has stored, become
// siblings in one kernel. In
//
//   gate = silu(x W0)        y = gate * (x W1)
//
// a lane then has both sums of an element, x is loaded once, and the gate is never stored.
#include "transforms/fusion/fusion.h"

Kernel gemm_transposed(const Kernel *gemm) {
  Kernel swapped = *gemm;
  swapped.extents.of[AXIS_M] = gemm->extents.of[AXIS_N];
  swapped.extents.of[AXIS_N] = gemm->extents.of[AXIS_M];
  swapped.regions[REGION_A] = gemm->regions[REGION_B];
  swapped.regions[REGION_B] = gemm->regions[REGION_A];
  return kernel_rewritten(&swapped, &(Rewrite){.variables = {[AXIS_M] = kernel_axis(&swapped, AXIS_N),
                                                             [AXIS_N] = kernel_axis(&swapped, AXIS_M)}});
}

static bool may_be_sibling(const Kernel *kernel) {
  return kernel && kernel->kind == KERNEL_GEMM && !sums_an_operand(kernel);
}

static bool have_same_a(const Kernel *first, const Kernel *second) {
  bool same = first->regions[REGION_A] == second->regions[REGION_A] &&
              same_type(first->regions[REGION_B]->type, second->regions[REGION_B]->type);
  for (Axis axis = AXIS_G; axis <= AXIS_K; axis++)
    same &= first->extents.of[axis] == second->extents.of[axis];
  return same && first->extents.of[AXIS_S] + second->extents.of[AXIS_S] <= MAX_SIBLINGS;
}

typedef struct {
  const Graph *graph;
  const Kernel *producer; // as the graph knows it
  const Kernel *first;    // the same, perhaps transposed
  bool reads_elsewhere;
  const Expr *guard; // of the write that reads
} Pairing;

static const Expr *forward_sum(Rewrite *rewrite, const Expr *x) {
  Pairing *pairing = rewrite->context;
  if (x->opcode != EXPR_READ || graph_producer(pairing->graph, x->value) != pairing->producer)
    return x;
  const Write *write = write_of(pairing->first, x->value);
  pairing->reads_elsewhere |=
      write->index != x->index || expr_and(pairing->guard, write->guard) != pairing->guard;
  return expr_select(x->operands[0], write->value, expr_like(x, 0));
}

static bool reads_from(const Graph *graph, const Expr *x, const Kernel *producer) {
  Exprs reads = expr_find_all(x, EXPR_READ);
  for (int i = 0; i < reads.count; i++)
    if (graph_producer(graph, reads.at[i]->value) == producer)
      return true;
  return false;
}

static bool merge(const Graph *graph, const Kernel *producer, const Kernel *first, const Kernel *second,
                  Kernel *out) {
  if (!have_same_a(first, second) || reads_from(graph, second->regions[REGION_B], producer))
    return false;
  int earlier = (int)first->extents.of[AXIS_S], count = earlier + (int)second->extents.of[AXIS_S];
  Pairing pairing = {.graph = graph, .producer = producer, .first = first, .guard = common_guard(second)};
  Rewrite renumber = {.visit = forward_sum, .context = &pairing};
  for (int i = earlier; i < count; i++)
    renumber.arguments[i - earlier] = epilogue_argument(first, i);
  *out = *first;
  out->extents.of[AXIS_S] = count;
  out->writes = (Writes){};
  Arena *arena = first->pool->arena;
  for (int i = 0; i < first->writes.count; i++)
    PUSH(arena, out->writes, first->writes.at[i]);
  for (int i = 0; i < second->writes.count; i++) {
    PUSH(arena, out->writes, rewrite_write(&renumber, second->writes.at[i]));
    pairing.reads_elsewhere |= graph_producer(graph, second->writes.at[i].buffer) == producer;
  }
  Exprs operands = {};
  for (int i = 0; i < count; i++)
    PUSH(arena, operands, i < earlier ? sibling_operand(first, i) : sibling_operand(second, i - earlier));
  out->regions[REGION_B] = by_sibling(operands);
  origin_merge(arena, &out->origin, &second->origin);
  if (!out->origin.perf_config.ptr)
    out->origin.perf_config = second->origin.perf_config;
  return !pairing.reads_elsewhere;
}

// The pair is computed where the second was, so nothing before that may need the first.
static bool can_wait(const Table *readers, const Table *passed, const Kernel *first) {
  for (const Write *write = first->writes.at; write < first->writes.at + first->writes.count; write++) {
    const Kernels *users = table_get(readers, write->result.ptr);
    for (int i = 0; users && i < users->count; i++)
      if (table_get(passed, users->at[i]))
        return false;
    if (is_update(write))
      return false;
  }
  return true;
}

static bool pair(Graph *graph, const Kernel *first, Kernel *second) {
  Kernel both;
  bool merged = merge(graph, first, first, second, &both);
  if (!merged && is_plain_gemm(first) && is_plain_gemm(second) &&
      first->regions[REGION_B] == second->regions[REGION_B]) {
    Kernel transposed[] = {gemm_transposed(first), gemm_transposed(second)};
    merged = merge(graph, first, &transposed[0], &transposed[1], &both);
  }
  if (!merged)
    return false;
  kernel_replaces(&both, first);
  *second = both;
  for (int i = 0; i < both.writes.count; i++)
    table_put(&graph->producers, both.writes.at[i].result.ptr, second);
  return true;
}

void pair_siblings(Graph *graph) {
  Table readers = graph_readers(graph), passed = {.arena = graph->pool->arena};
  for (int i = 0; i < graph->kernels.count; i++) {
    Kernel *second = graph->kernels.at[i];
    Values inputs = may_be_sibling(second) ? kernel_inputs(second) : (Values){};
    for (int j = 0; j < inputs.count; j++) {
      const Kernel *first = graph_producer(graph, inputs.at[j]);
      if (first != second && may_be_sibling(first) && can_wait(&readers, &passed, first) &&
          pair(graph, first, second))
        graph_add_reader(&readers, second);
    }
    table_put(&passed, second, second);
  }
  graph_tidy(graph);
}
