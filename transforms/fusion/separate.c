// Leaves kernels that need nothing of each other, so that one launch can run them side by side with no
// workspace. Whatever fusion would have stored for another kernel, that one now computes where it reads it.
#include "transforms/fusion/fusion.h"

#include "scalar/packed.h"

// Buffers are assigned with a copy, unless a result is written once and for all, in whole bytes, or in place.
static bool would_be_copied(const Graph *graph, int position) {
  MlirValue result = graph->results.at[position];
  const Kernel *producer = graph_producer(graph, result);
  if (!producer)
    return false;
  const Write *write = write_of(producer, result);
  if (is_packed(type_of(result)))
    return !is_plain_map(producer);
  return is_update(write) && !mlirValueEqual(write->buffer, aliased_argument(graph, position));
}

// Gives a result a write of its own.
static void write_again(Graph *graph, MlirValue *result) {
  Kernel *producer = graph_producer(graph, *result);
  Write write = *write_of(producer, *result);
  *result = write.result = graph_new_tensor(graph, type_of(*result));
  PUSH(graph->pool->arena, producer->writes, write);
  table_put(&graph->producers, result->ptr, producer);
}

static void separate_result(Graph *graph, Elements *elements, int position) {
  MlirValue *result = &graph->results.at[position];
  bool is_repeated =
      holds_value((Values){graph->results.at, position}, *result) && graph_producer(graph, *result);
  if (would_be_copied(graph, position) || (is_repeated && is_packed(type_of(*result)))) {
    Kernel map = *map_from_arguments(elements, *result);
    Kernel own = plain_map(graph, map.origin.location, map.writes.at[0].value,
                           graph_new_tensor(graph, type_of(*result)));
    own.origin = map.origin;
    graph_add(graph, own);
    *result = own.writes.at[0].result;
  } else if (is_repeated) {
    write_again(graph, result);
  }
}

static bool reads_any_kernel(const Graph *graph, const Kernel *kernel) {
  Exprs reads = kernel_nodes(kernel, EXPR_READ);
  bool found = false;
  for (int i = 0; i < reads.count; i++)
    found |= graph_producer(graph, reads.at[i]->value) != nullptr;
  return found;
}

// The first kernel of a launch decides how many waves the others get.
static void put_products_first(Graph *graph) {
  Kernels order = {};
  for (int i = 0; i < graph->kernels.count; i++)
    if (has_products(graph->kernels.at[i]))
      PUSH(graph->pool->arena, order, graph->kernels.at[i]);
  for (int i = 0; i < graph->kernels.count; i++)
    if (!has_products(graph->kernels.at[i]))
      PUSH(graph->pool->arena, order, graph->kernels.at[i]);
  graph->kernels = order;
}

bool separate_kernels(Graph *graph, Elements *elements) {
  for (int i = 0; i < graph->results.count; i++)
    separate_result(graph, elements, i);
  graph_tidy(graph);

  for (int i = 0; i < graph->kernels.count; i++) {
    Kernel *kernel = graph->kernels.at[i];
    bool gives_result = false;
    for (int j = 0; j < kernel->writes.count; j++)
      gives_result |= holds_value(graph->results, kernel->writes.at[j].result);
    if (gives_result && reads_any_kernel(graph, kernel)) {
      *kernel = reading_only_arguments(elements, kernel);
      kernel_note(kernel,
                  "computes what it needs of other kernels for itself, since one kernel stores nothing");
    }
  }
  graph_tidy(graph);
  put_products_first(graph);
  if (elements->is_too_large)
    return op_error(graph->function,
                    "is too deep for one kernel, which must compute each value where it is read");
  return true;
}
