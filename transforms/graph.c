#include "transforms/graph.h"

#include "dialect/rock.h"
#include "dialect/sized.h"

void graph_add(Graph *graph, Kernel kernel) {
  Kernel *added = arena_copy(graph->pool->arena, &kernel, sizeof kernel);
  PUSH(graph->pool->arena, graph->kernels, added);
  for (int i = 0; i < kernel.writes.count; i++)
    table_put(&graph->producers, kernel.writes.at[i].result.ptr, added);
}

// Reads and writes are flat, so a reshape matters only to the function's signature.
static void bypass_reshapes(MlirOperation function) {
  FOR_EACH_OP(op, op_block(function, 0))
    if (op_is_row(op, &rock_reshape_op)) {
      mlirValueReplaceAllUsesOfWith(op_result(op, 0), op_operand(op, 0));
      mlirOperationDestroy(op);
    }
}

Graph graph_lift(ExprPool *pool, MlirOperation function) {
  Graph graph = {.pool = pool, .function = function, .producers = {.arena = pool->arena}};
  bypass_reshapes(function);
  FOR_EACH_OP(op, op_block(function, 0))
    if (kernel_form_of(op))
      graph_add(&graph, kernel_lift(pool, op));
  MlirOperation results = mlirBlockGetTerminator(op_block(function, 0));
  for (int i = 0; i < mlirOperationGetNumOperands(results); i++)
    PUSH(pool->arena, graph.results, op_operand(results, i));
  return graph;
}

Kernel *graph_producer(const Graph *graph, MlirValue tensor) {
  return table_get(&graph->producers, tensor.ptr);
}

Write *write_of(const Kernel *kernel, MlirValue tensor) {
  Write *write = kernel->writes.at;
  while (!mlirValueEqual(write->result, tensor))
    write++;
  return write;
}

bool is_update(const Write *write) { return !op_is(defining_op(write->buffer), "tensor.empty"); }

bool is_dynamic(const Kernel *kernel) {
  bool found = false;
  for (int i = 0; i < kernel_forms[kernel->kind].yielding; i++)
    found = found || expr_has_sizes(kernel->regions[i]);
  for (const Write *write = kernel->writes.at; write < kernel->writes.at + kernel->writes.count; write++)
    found = found || is_sized_tensor(type_of(write->buffer)) || expr_has_sizes(write->guard) ||
            expr_has_sizes(write->value);
  return found;
}

MlirValue first_version(const Graph *graph, MlirValue tensor) {
  const Kernel *producer = graph_producer(graph, tensor);
  const Write *write = producer ? write_of(producer, tensor) : nullptr;
  return write && is_update(write) ? first_version(graph, write->buffer) : tensor;
}

MlirValue aliased_argument(const Graph *graph, int result) {
  MlirAttribute alias = alias_of_result(graph->function, result);
  return alias.ptr ? mlirBlockGetArgument(op_block(graph->function, 0), mlirIntegerAttrGetValueInt(alias))
                   : (MlirValue){};
}

RegionName other_operand(RegionName operand) { return operand == REGION_A ? REGION_B : REGION_A; }

bool holds_value(Values values, MlirValue value) {
  for (int i = 0; i < values.count; i++)
    if (mlirValueEqual(values.at[i], value))
      return true;
  return false;
}

MlirValue graph_constant(const Graph *graph, MlirAttribute elements) {
  Builder b = builder_before(graph->pool->arena, mlirBlockGetFirstOperation(op_block(graph->function, 0)));
  return build_tensor_constant(&b, elements);
}

static MlirValue empty_at_start(const Graph *graph, MlirType type) {
  Builder b = builder_before(graph->pool->arena, mlirBlockGetFirstOperation(op_block(graph->function, 0)));
  return build_empty(&b, type);
}

// Any value will do that does not look empty.
MlirValue graph_new_tensor(const Graph *graph, MlirType type) {
  MlirValue empty = empty_at_start(graph, type);
  Builder b = builder_before(graph->pool->arena, mlirOperationGetNextInBlock(defining_op(empty)));
  return BUILD(&b, &rock_reshape_op, .groups = {VALUES(empty)}, .type = type);
}

Values kernel_inputs(const Kernel *kernel) {
  Values inputs = {};
  Exprs reads = kernel_nodes(kernel, EXPR_READ);
  for (int i = 0; i < reads.count; i++)
    PUSH(kernel->pool->arena, inputs, reads.at[i]->value);
  for (int i = 0; i < kernel->writes.count; i++)
    if (is_update(&kernel->writes.at[i]))
      PUSH(kernel->pool->arena, inputs, kernel->writes.at[i].buffer);
  return inputs;
}

void graph_add_reader(Table *readers, Kernel *kernel) {
  Values inputs = kernel_inputs(kernel);
  for (int i = 0; i < inputs.count; i++) {
    Kernels *list = table_get(readers, inputs.at[i].ptr);
    if (!list)
      table_put(readers, inputs.at[i].ptr, list = NEW(readers->arena, Kernels, 1));
    if (!list->count || list->at[list->count - 1] != kernel)
      PUSH(readers->arena, *list, kernel);
  }
}

Table graph_readers(const Graph *graph) {
  Table readers = {.arena = graph->pool->arena};
  for (int i = 0; i < graph->kernels.count; i++)
    graph_add_reader(&readers, graph->kernels.at[i]);
  return readers;
}

Kernel *sole_reader(const Graph *graph, const Table *readers, MlirValue tensor) {
  const Kernels *users = table_get(readers, tensor.ptr);
  return users && users->count == 1 && !holds_value(graph->results, tensor) ? users->at[0] : nullptr;
}

// The kernels are nearly in order already, so this seldom goes deep.
static void place_after_inputs(const Graph *graph, Kernel *kernel, Table *placed, Kernels *order) {
  if (!kernel || table_get(placed, kernel))
    return;
  table_put(placed, kernel, kernel);
  Values inputs = kernel_inputs(kernel);
  for (int i = 0; i < inputs.count; i++)
    place_after_inputs(graph, graph_producer(graph, inputs.at[i]), placed, order);
  PUSH(graph->pool->arena, *order, kernel);
}

static void mark_needed(Table *needed, Values tensors) {
  for (int i = 0; i < tensors.count; i++)
    table_put(needed, tensors.at[i].ptr, tensors.at[i].ptr);
}

void graph_tidy(Graph *graph) {
  Arena *arena = graph->pool->arena;
  Table placed = {.arena = arena}, needed = {.arena = arena};
  Kernels order = {};
  for (int i = 0; i < graph->kernels.count; i++)
    place_after_inputs(graph, graph->kernels.at[i], &placed, &order);
  mark_needed(&needed, graph->results);
  for (int i = order.count - 1; i >= 0; i--) {
    Kernel *kernel = order.at[i];
    Writes all = kernel->writes;
    kernel->writes = (Writes){};
    for (int j = 0; j < all.count; j++)
      if (table_get(&needed, all.at[j].result.ptr) && graph_producer(graph, all.at[j].result) == kernel)
        PUSH(arena, kernel->writes, all.at[j]);
    if (kernel->writes.count)
      mark_needed(&needed, kernel_inputs(kernel));
  }
  graph->kernels = (Kernels){};
  for (int i = 0; i < order.count; i++)
    if (order.at[i]->writes.count)
      PUSH(arena, graph->kernels, order.at[i]);
}

void graph_rebuild(Graph *graph) {
  Arena *arena = graph->pool->arena;
  graph_tidy(graph);
  MlirOperation results = mlirBlockGetTerminator(op_block(graph->function, 0));
  MlirType signature = mlirTypeAttrGetValue(op_attribute(graph->function, "function_type"));
  mlirOperationSetOperands(results, graph->results.count, graph->results.at);
  Builder b = builder_before(arena, results);
  Operations built = {};
  for (int i = 0; i < graph->kernels.count; i++)
    PUSH(arena, built, kernel_build(&b, graph->kernels.at[i]));
  for (int i = 0; i < built.count; i++)
    for (int j = 0; j < graph->kernels.at[i]->writes.count; j++)
      mlirValueReplaceAllUsesOfWith(graph->kernels.at[i]->writes.at[j].result, op_result(built.at[i], j));
  for (int i = 0; i < graph->results.count; i++) {
    MlirType declared = mlirFunctionTypeGetResult(signature, i);
    if (!same_type(declared, type_of(op_operand(results, i))))
      mlirOperationSetOperand(
          results, i,
          BUILD(&b, &rock_reshape_op, .groups = {VALUES(op_operand(results, i))}, .type = declared));
  }
  erase_unused_ops(graph->function);
}

bool writes_each_row(const Kernel *kernel) {
  const Write *write = kernel->writes.at;
  return kernel->writes.count == 1 && !is_update(write) && write->index == kernel_axis(kernel, AXIS_M) &&
         expr_is_true(write->guard) && kernel->extents.of[AXIS_M] == element_count(type_of(write->buffer));
}

bool is_plain_map(const Kernel *kernel) { return kernel->kind == KERNEL_MAP && writes_each_row(kernel); }

const Expr *inline_read(const Kernel *plain_map, const Expr *read) {
  const Expr *guard = read->operands[0];
  Rewrite rewrite = {.variables = {[AXIS_M] = read->index}, .guard = guard};
  return expr_select(guard, rewrite_expr(&rewrite, plain_map->writes.at[0].value), expr_like(read, 0));
}

Kernel plain_map(const Graph *graph, MlirLocation location, const Expr *element, MlirValue result) {
  Kernel map = kernel_create(graph->pool, KERNEL_MAP, location);
  map.extents.of[AXIS_M] = element_count(type_of(result));
  PUSH(graph->pool->arena, map.writes,
       (Write){.buffer = empty_at_start(graph, type_of(result)),
               .index = kernel_axis(&map, AXIS_M),
               .guard = expr_bool(graph->pool, true),
               .value = element,
               .result = result});
  return map;
}

bool reads_kernel(const Graph *graph, const Kernel *reader, const Kernel *producer) {
  Values inputs = kernel_inputs(reader);
  for (int i = 0; i < inputs.count; i++)
    if (graph_producer(graph, inputs.at[i]) == producer)
      return true;
  return false;
}
