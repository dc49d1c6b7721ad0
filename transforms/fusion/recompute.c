// An epilogue takes all that it can. Where that leaves it storing both x and, say, x * x, the readers of the
// second do better to compute it.
#include "transforms/fusion/fusion.h"

enum { MAX_CHEAP_NODES = 48 };

typedef struct {
  const Graph *graph;
  const Table *plain_maps;
  Table stored;
  Origin *origin; // of the kernel that is being rewritten; null in a trial
  int budget;     // of a trial, in inlined reads
} Recomputing;

// Kernels that take each element once. The operands of a product take it once for each tile.
static bool reads_once(const Kernel *kernel, MlirValue tensor) {
  int first = is_chain(kernel) ? REGION_B : REGION_A; // a chain holds its queries
  for (int region = first; region < kernel_forms[kernel->kind].yielding; region++)
    if (expr_reads(kernel->regions[region], tensor))
      return false;
  for (int i = 0; i < kernel->writes.count; i++)
    if (mlirValueEqual(kernel->writes.at[i].buffer, tensor))
      return false;
  return true;
}

// Replaces reads of tensors that are not in memory by how they are computed.
static const Expr *from_stored(Rewrite *rewrite, const Expr *x) {
  Recomputing *r = rewrite->context;
  bool in_memory = x->opcode != EXPR_READ || table_get(&r->stored, x->value.ptr);
  const Kernel *map = in_memory ? nullptr : table_get(r->plain_maps, x->value.ptr);
  if (!map || (!r->origin && --r->budget < 0))
    return x;
  if (r->origin)
    origin_merge(x->pool->arena, r->origin, &map->origin);
  return rewrite_expr(rewrite, inline_read(map, x));
}

static bool is_cheap(Recomputing *r, const Kernel *host, const Kernel *map) {
  r->budget = MAX_INLINED_SIZE;
  const Expr *element = rewrite_expr(&(Rewrite){.visit = from_stored, .context = r}, map->writes.at[0].value);
  Exprs reads = expr_find_all(element, EXPR_READ);
  bool from_host = false;
  for (int i = 0; i < reads.count; i++) {
    const Kernel *producer = graph_producer(r->graph, reads.at[i]->value);
    if (producer && !table_get(&r->stored, reads.at[i]->value.ptr))
      return false;
    from_host |= producer == host;
  }
  return from_host && expr_size(element) <= MAX_CHEAP_NODES;
}

void recompute_cheap_tensors(Graph *graph, const Table *plain_maps) {
  Arena *arena = graph->pool->arena;
  Recomputing r = {.graph = graph, .plain_maps = plain_maps, .stored = {.arena = arena}};
  Table readers = graph_readers(graph);
  for (int i = 0; i < graph->kernels.count; i++) {
    Kernel *kernel = graph->kernels.at[i];
    Origin origin = kernel->origin;
    r.origin = &origin;
    *kernel = kernel_rewritten(kernel, &(Rewrite){.visit = from_stored, .context = &r});
    kernel->origin = origin;
    r.origin = nullptr;
    for (int j = 0; j < kernel->writes.count; j++) {
      MlirValue tensor = kernel->writes.at[j].result;
      const Kernel *map = table_get(plain_maps, tensor.ptr);
      const Kernels *users = table_get(&readers, tensor.ptr);
      bool droppable = j > 0 && map && users && !holds_value(graph->results, tensor);
      for (int k = 0; droppable && k < users->count; k++)
        droppable = reads_once(users->at[k], tensor);
      if (!droppable || !is_cheap(&r, kernel, map))
        table_put(&r.stored, tensor.ptr, kernel);
    }
  }
  graph_tidy(graph);
}
