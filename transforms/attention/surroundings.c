#include "transforms/attention/surroundings.h"

Surroundings surroundings_of(Graph *graph) {
  Surroundings around = {.graph = graph,
                         .readers = graph_readers(graph),
                         .places = {.arena = graph->pool->arena},
                         .last_made = (const Kernel **)graph->kernels.at};
  for (int i = 0; i < graph->kernels.count; i++)
    table_put(&around.places, graph->kernels.at[i], &graph->kernels.at[i]);
  return around;
}

static void find_reductions(const Surroundings *around, MlirValue tensor, Table *seen, Kernels *found) {
  const Kernels *readers = table_get(&around->readers, tensor.ptr);
  for (int i = 0; readers && i < readers->count; i++) {
    Kernel *reader = readers->at[i];
    if (has_products(reader) || table_get(seen, reader))
      continue;
    table_put(seen, reader, reader);
    if (reader->kind == KERNEL_REDUCE)
      PUSH(seen->arena, *found, reader);
    for (int j = 0; j < reader->writes.count; j++)
      find_reductions(around, reader->writes.at[j].result, seen, found);
  }
}

Kernels reductions_after(const Surroundings *around, MlirValue tensor) {
  Kernels found = {};
  find_reductions(around, tensor, &(Table){.arena = around->graph->pool->arena}, &found);
  return found;
}

// Kernels that were before `earliest` in the graph's first order need not be searched.
static bool depends_on(const Surroundings *around, const Kernel *kernel, const Kernel *source,
                       const Kernel **earliest, Table *seen) {
  Values inputs = kernel_inputs(kernel);
  for (int i = 0; i < inputs.count; i++) {
    const Kernel *producer = graph_producer(around->graph, inputs.at[i]);
    if (producer == source)
      return true;
    if (!producer || table_get(seen, producer) ||
        (const Kernel **)table_get(&around->places, producer) < earliest)
      continue;
    table_put(seen, producer, producer);
    if (depends_on(around, producer, source, earliest, seen))
      return true;
  }
  return false;
}

// An earlier attention that took over a later reduction has bent the order, up to its own place.
bool would_precede_itself(const Surroundings *around, const Kernel *attention, const Kernel *reduction) {
  const Kernel **place = table_get(&around->places, reduction);
  return depends_on(around, attention, reduction,
                    place > around->last_made ? place : (const Kernel **)around->graph->kernels.at,
                    &(Table){.arena = attention->pool->arena});
}

// Whether a tensor reaches a result or a product, other than through what has been `seen`.
static bool is_needed(const Surroundings *around, MlirValue tensor, const Kernel *product, Table *seen) {
  if (table_get(seen, tensor.ptr))
    return false;
  table_put(seen, tensor.ptr, tensor.ptr);
  const Kernels *readers = table_get(&around->readers, tensor.ptr);
  for (int i = 0; readers && i < readers->count; i++) {
    const Kernel *reader = readers->at[i];
    for (int j = 0; reader != product && j < reader->writes.count; j++)
      if (has_products(reader) || is_needed(around, reader->writes.at[j].result, product, seen))
        return true;
  }
  return holds_value(around->graph->results, tensor);
}

bool scores_stay(const Surroundings *around, MlirValue scores, const Kernel *product,
                 const Kernel *attention) {
  Table seen = {.arena = attention->pool->arena};
  for (int i = 0; i < attention->writes.count; i++)
    table_put(&seen, attention->writes.at[i].result.ptr, attention);
  return is_needed(around, scores, product, &seen);
}
