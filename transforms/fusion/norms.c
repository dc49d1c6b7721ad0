// A norm of a few rows is mostly the cost of its launch. If only products read it, each of their workgroups
// computes it for itself instead, while its first weights are on their way.
#include "transforms/fusion/fusion.h"

#include "transforms/fusion/costs.h"

typedef struct {
  const Graph *graph;
  const Kernel *norm;
  bool failed;
} Folding;

static const Expr *compute_row(Rewrite *rewrite, const Expr *x) {
  Folding *folding = rewrite->context;
  if (x->opcode != EXPR_READ || graph_producer(folding->graph, x->value) != folding->norm)
    return x;
  const Expr *element = row_recomputed(folding->norm, x);
  folding->failed |= !element;
  return element ? element : x;
}

// False unless A is all that reads the norm.
static bool fold_into_a(const Graph *graph, const Costs *costs, const Kernel *norm, Kernel *gemm) {
  Folding folding = {.graph = graph, .norm = norm, .failed = false};
  gemm->regions[REGION_A] =
      rewrite_expr(&(Rewrite){.visit = compute_row, .context = &folding}, gemm->regions[REGION_A]);
  return !folding.failed && !reads_kernel(graph, gemm, norm) && is_cheaper_held(costs, gemm);
}

static bool with_norm(const Graph *graph, const Costs *costs, const Kernel *norm, const Kernel *reader,
                      Kernel *out) {
  if (reader->kind != KERNEL_GEMM || reader->extents.of[AXIS_K] != norm->extents.of[AXIS_K])
    return false;
  *out = *reader;
  bool folded = fold_into_a(graph, costs, norm, out);
  if (!folded && is_plain_gemm(reader) && !sums_an_operand(reader)) {
    *out = gemm_transposed(reader);
    folded = fold_into_a(graph, costs, norm, out);
  }
  kernel_replaces(out, reader);
  origin_merge(graph->pool->arena, &out->origin, &norm->origin);
  return folded && expr_size(out->regions[REGION_A]) <= MAX_INLINED_SIZE;
}

// Into all of its readers, or into none.
static void fold_norm(const Graph *graph, const Costs *costs, const Table *readers, const Kernel *norm) {
  Arena *arena = graph->pool->arena;
  Kernels users = {};
  LIST(Kernel) folded = {};
  for (const Write *write = norm->writes.at; write < norm->writes.at + norm->writes.count; write++) {
    const Kernels *own = table_get(readers, write->result.ptr);
    if (!own || holds_value(graph->results, write->result))
      return;
    for (int i = 0; i < own->count; i++) {
      Kernel gemm;
      if (!with_norm(graph, costs, norm, own->at[i], &gemm))
        return;
      PUSH(arena, users, own->at[i]);
      PUSH(arena, folded, gemm);
    }
  }
  for (int i = 0; i < users.count; i++)
    *users.at[i] = folded.at[i];
}

void fold_norms(Graph *graph) {
  Table readers = graph_readers(graph);
  Costs costs = costs_of(graph);
  for (int i = 0; i < graph->kernels.count; i++)
    if (graph->kernels.at[i]->kind == KERNEL_REDUCE)
      fold_norm(graph, &costs, &readers, graph->kernels.at[i]);
  graph_tidy(graph);
}
