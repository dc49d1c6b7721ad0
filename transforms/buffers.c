// Gives each tensor a flat memref. The function then takes its results as further arguments.
//
// An update makes the next version of a tensor, and a result with rock.alias_arg is the last version of its
// argument. Versions share a buffer. Where an older one is still needed, a copy takes the update instead.
#include "dialect/rock.h"
#include "dialect/sized.h"
#include "scalar/packed.h"
#include "transforms/addresses.h"
#include "transforms/callers.h"
#include "transforms/globals.h"
#include "transforms/graph.h"
#include "transforms/packed_tensors.h"
#include "transforms/passes.h"

typedef struct {
  Graph graph;
  Builder builder;        // before the return
  Table buffers, readers; // by tensor
  Globals *globals;
  Table loose; // see packed_tensors.h
} Assignment;

static MlirValue append_copy(Assignment *a, MlirValue tensor) {
  ExprPool *pool = a->graph.pool;
  const Expr *element = expr_element(tensor, axis_variable(pool, AXIS_M, element_count(type_of(tensor))),
                                     expr_bool(pool, true));
  Kernel copy = plain_map(&a->graph, mlirValueGetLocation(tensor), element,
                          graph_new_tensor(&a->graph, type_of(tensor)));
  kernel_note(&copy, "copies a tensor, since one buffer cannot serve all its uses");
  graph_add(&a->graph, copy);
  graph_add_reader(&a->readers, a->graph.kernels.at[a->graph.kernels.count - 1]);
  return copy.writes.at[0].result;
}

// Whether `write` may destroy `old`: no later kernel needs it, and its own reads only the element it writes.
static bool may_overwrite(const Assignment *a, const Kernel *writer, const Write *write, MlirValue old) {
  const Graph *graph = &a->graph;
  bool in_step = writer->kind != KERNEL_REDUCE; // a reduction reads in one sweep and writes in the next
  for (int i = 0; i < kernel_forms[writer->kind].yielding; i++)
    if (expr_reads(writer->regions[i], old))
      return false;
  for (int i = 0; i < writer->writes.count; i++) {
    const Write *other = &writer->writes.at[i];
    Nodes nodes = {};
    nodes_add_write(&nodes, other);
    Exprs reads = nodes_with(&nodes, EXPR_READ);
    for (int j = 0; j < reads.count; j++)
      if (mlirValueEqual(reads.at[j]->value, old) &&
          !(in_step && other == write && reads.at[j]->index == write->index))
        return false;
    if (other != write && mlirValueEqual(other->buffer, old))
      return false;
  }
  const Kernels *readers = table_get(&a->readers, old.ptr);
  for (int i = graph->kernels.count - 1; readers && graph->kernels.at[i] != writer; i--)
    for (int j = 0; j < readers->count; j++)
      if (readers->at[j] == graph->kernels.at[i])
        return false;
  return !holds_value(graph->results, old);
}

static bool is_aliased(const Graph *graph, MlirValue argument) {
  for (int i = 0; i < graph->results.count; i++)
    if (mlirValueEqual(aliased_argument(graph, i), argument) &&
        mlirValueEqual(first_version(graph, graph->results.at[i]), argument))
      return true;
  return false;
}

// Those who read a tensor go before the kernel that updates it, unless they need that kernel's results.
static void order_readers_first(Assignment *a) {
  Graph *graph = &a->graph;
  Kernels order = {};
  a->readers = graph_readers(graph);
  for (int i = 0; i < graph->kernels.count; i++) {
    Kernel *writer = graph->kernels.at[i];
    for (const Write *write = writer->writes.at; write < writer->writes.at + writer->writes.count; write++) {
      const Kernels *others = is_update(write) ? table_get(&a->readers, write->buffer.ptr) : nullptr;
      for (int j = 0; others && j < others->count; j++)
        if (others->at[j] != writer)
          PUSH(graph->pool->arena, order, others->at[j]);
    }
    PUSH(graph->pool->arena, order, writer);
  }
  graph->kernels = order;
  graph_tidy(graph);
}

static void separate_updates(Assignment *a) {
  Graph *graph = &a->graph;
  Kernels kernels = graph->kernels;
  for (int i = 0; i < kernels.count; i++)
    for (int j = 0; j < kernels.at[i]->writes.count; j++) {
      Write *write = &kernels.at[i]->writes.at[j];
      bool is_callers = is_aliased(graph, write->buffer) && !is_packed(type_of(write->buffer));
      bool ours = graph_producer(graph, write->buffer) || is_callers;
      if (is_update(write) && !(ours && may_overwrite(a, kernels.at[i], write, write->buffer))) {
        write->buffer = append_copy(a, write->buffer);
        graph_tidy(graph);
      }
    }
}

static bool is_loose(const Assignment *a, MlirValue tensor) {
  return table_get(&a->loose, first_version(&a->graph, tensor).ptr);
}

static bool is_stored_packed(const Assignment *a, MlirValue tensor) {
  return is_packed(type_of(tensor)) && !is_loose(a, tensor);
}

typedef struct {
  Assignment *assignment;
  Table copies; // by loose tensor
} Repacking;

static const Expr *read_packed_copy(Rewrite *rewrite, const Expr *x) {
  Repacking *r = rewrite->context;
  if (x->opcode != EXPR_READ || !is_loose(r->assignment, x->value) ||
      !fills_whole_bytes(x->pool, type_of(x->value)))
    return x;
  if (!table_get(&r->copies, x->value.ptr))
    table_put(&r->copies, x->value.ptr, append_copy(r->assignment, x->value).ptr);
  return expr_read((MlirValue){table_get(&r->copies, x->value.ptr)}, x->index, x->operands[0]);
}

// A product loads each element many times. An update may overwrite the loose tensor once it is copied.
static void pack_for_products(Assignment *a) {
  Repacking repacking = {a, {.arena = a->graph.pool->arena}};
  Kernels kernels = a->graph.kernels;
  for (int i = 0; i < kernels.count; i++)
    for (RegionName region = REGION_A; has_products(kernels.at[i]) && region <= REGION_B; region++)
      kernels.at[i]->regions[region] = rewrite_expr(
          &(Rewrite){.visit = read_packed_copy, .context = &repacking}, kernels.at[i]->regions[region]);
  graph_tidy(&a->graph);
}

// Updates that were let into an argument's buffer keep later states of it there, which may be needed too.
static bool may_take_buffer(const Assignment *a, const Kernel *writer, const Write *write, MlirValue state) {
  if (!may_overwrite(a, writer, write, state))
    return false;
  const Kernels *readers = table_get(&a->readers, state.ptr);
  for (int i = 0; readers && i < readers->count; i++) {
    Writes writes = readers->at[i]->writes;
    for (const Write *update = writes.at; update < writes.at + writes.count; update++)
      if (mlirValueEqual(update->buffer, state) && !may_take_buffer(a, writer, write, update->result))
        return false;
  }
  return true;
}

// Afterwards no two results share a buffer, and the first version of each is its aliased argument or fresh.
static void separate_results(Assignment *a) {
  Graph *graph = &a->graph;
  for (int i = 0; i < graph->results.count; i++) {
    MlirValue *result = &graph->results.at[i], start = first_version(graph, *result);
    bool own = graph_producer(graph, start) || mlirValueEqual(start, aliased_argument(graph, i));
    if (!own || is_loose(a, *result) || holds_value((Values){graph->results.at, i}, *result))
      *result = append_copy(a, *result);
  }
  for (int i = 0; i < graph->results.count; i++) {
    MlirValue argument = aliased_argument(graph, i), start = first_version(graph, graph->results.at[i]);
    const Kernel *first = graph_producer(graph, start);
    if (argument.ptr && first && !may_take_buffer(a, first, write_of(first, start), argument))
      graph->results.at[i] = append_copy(a, graph->results.at[i]);
  }
}

static const Index *count_of(const Assignment *a, MlirType tensor, bool is_dense) {
  const Index *count = size_of(&a->graph.pool->indices, spans_of(a->graph.pool, tensor));
  return is_dense && is_packed(tensor) ? packed_bytes_of(count, tensor) : count;
}

static MlirType memref_for(const Assignment *a, MlirType tensor) {
  return memref_of_count(count_of(a, tensor, true), stored_element(tensor));
}

static MlirValue buffer_of(Assignment *a, MlirValue tensor) {
  tensor = first_version(&a->graph, tensor);
  MlirValue buffer = {table_get(&a->buffers, tensor.ptr)};
  Constant constant;
  if (!buffer.ptr && constant_of_tensor(tensor, &constant))
    buffer = build_global(a->globals, &a->builder, &constant, type_of(tensor));
  if (!buffer.ptr)
    buffer = build_temporary(&a->builder, stored_element(type_of(tensor)),
                             count_of(a, type_of(tensor), !is_loose(a, tensor)));
  table_put(&a->buffers, tensor.ptr, buffer.ptr);
  return buffer;
}

static const Expr *read_buffer(Rewrite *rewrite, const Expr *x) {
  if (x->opcode != EXPR_READ)
    return x;
  Address address = address_in_buffer(type_of(x->value), (Address){x->index, x->operands[0]});
  MlirValue buffer = buffer_of(rewrite->context, x->value);
  if (is_stored_packed(rewrite->context, x->value))
    return packed_element(buffer, x->type, address.index, address.guard);
  const Expr *read = expr_read(buffer, address.index, address.guard);
  if (is_packed(x->type))
    return loose_element(read, x->type);
  return type_bits(x->type) == 1 ? expr_not(expr_with(EXPR_EQUAL, read, 0)) : expr_convert(read, x->type);
}

// `argument` or `result` is -1 if it is none.
static MlirAttribute parameter_attributes(const Assignment *a, MlirType tensor, int argument, int result) {
  MlirContext context = a->builder.context;
  MlirAttribute shape =
      argument < 0 ? (MlirAttribute){} : argument_attribute(a->graph.function, argument, ROCK_SHAPE);
  LIST(MlirNamedAttribute) fields = {};
  PUSH(a->builder.arena, fields, named_attribute("rock.type", mlirTypeAttrGet(tensor)));
  if (shape.ptr)
    PUSH(a->builder.arena, fields, named_attribute(ROCK_SHAPE, shape));
  if (result >= 0)
    PUSH(a->builder.arena, fields, named_attribute("rock.result", integer_attribute(context, 64, result)));
  if (result >= 0 && result_attribute(a->graph.function, result, ROCK_HAS_GAPS).ptr)
    PUSH(a->builder.arena, fields, named_attribute(ROCK_HAS_GAPS, flag_attribute(context, true)));
  if (result >= 0 && argument >= 0)
    PUSH(a->builder.arena, fields, named_attribute("rock.in_place", flag_attribute(context, true)));
  return mlirDictionaryAttrGet(context, fields.count, fields.at);
}

// Adds the memref arguments after the tensors, which stay until nothing names them.
static void add_parameters(Assignment *a) {
  const Graph *graph = &a->graph;
  MlirContext context = a->builder.context;
  MlirBlock body = a->builder.block;
  MlirType signature = mlirTypeAttrGetValue(op_attribute(graph->function, "function_type"));
  Values parameters = {};
  LIST(MlirAttribute) attributes = {};
  for (int i = 0; i < mlirFunctionTypeGetNumInputs(signature); i++) {
    MlirValue tensor = mlirBlockGetArgument(body, i);
    PUSH(a->builder.arena, parameters,
         mlirBlockAddArgument(body, memref_for(a, type_of(tensor)), mlirValueGetLocation(tensor)));
    PUSH(a->builder.arena, attributes, parameter_attributes(a, type_of(tensor), i, -1));
    table_put(&a->buffers, tensor.ptr, parameters.at[i].ptr);
  }
  for (int i = 0; i < graph->results.count; i++) {
    MlirType tensor = mlirFunctionTypeGetResult(signature, i);
    MlirValue alias = aliased_argument(graph, i);
    int position = alias.ptr ? (int)mlirBlockArgumentGetArgNumber(alias) : parameters.count;
    if (!alias.ptr) {
      PUSH(a->builder.arena, parameters,
           mlirBlockAddArgument(body, memref_for(a, tensor), a->builder.location));
      PUSH(a->builder.arena, attributes, (MlirAttribute){});
    }
    attributes.at[position] = parameter_attributes(a, tensor, alias.ptr ? position : -1, i);
    table_put(&a->buffers, first_version(graph, graph->results.at[i]).ptr, parameters.at[position].ptr);
  }
  Types types = types_of(a->builder.arena, parameters);
  op_set_attribute(graph->function, "function_type",
                   mlirTypeAttrGet(mlirFunctionTypeGet(context, types.count, types.at, 0, nullptr)));
  op_set_attribute(graph->function, "arg_attrs", mlirArrayAttrGet(context, attributes.count, attributes.at));
  op_set_attribute(graph->function, "res_attrs", mlirArrayAttrGet(context, 0, nullptr));
}

static Kernel on_buffers(Assignment *a, const Kernel *on_tensors) {
  Kernel kernel = kernel_rewritten(on_tensors, &(Rewrite){.visit = read_buffer, .context = a});
  if (is_stored_packed(a, kernel.writes.at[0].result))
    return packing_map(&kernel, buffer_of(a, kernel.writes.at[0].result));
  for (Write *write = kernel.writes.at; write < kernel.writes.at + kernel.writes.count; write++) {
    Address address = address_in_buffer(type_of(write->result), (Address){write->index, write->guard});
    write->index = address.index;
    write->guard = address.guard;
    write->buffer = buffer_of(a, write->result);
    write->value = is_packed(write->value->type)
                       ? loose_byte(write->value)
                       : expr_convert(write->value, element_type(type_of(write->buffer)));
  }
  return kernel;
}

static void assign_function(ExprPool *pool, Globals *globals, MlirOperation function) {
  MlirBlock body = op_block(function, 0);
  MlirOperation results = mlirBlockGetTerminator(body);
  int tensor_arguments = (int)mlirBlockGetNumArguments(body);
  Assignment a = {.graph = graph_lift(pool, function),
                  .builder = builder_before(pool->arena, results),
                  .buffers = {.arena = pool->arena},
                  .readers = {.arena = pool->arena},
                  .globals = globals};
  order_readers_first(&a);
  separate_updates(&a);
  a.loose = loose_tensors(&a.graph);
  if (a.loose.count)
    pack_for_products(&a);
  separate_results(&a);
  add_parameters(&a);
  for (int i = 0; i < a.graph.kernels.count; i++) {
    Kernel kernel = on_buffers(&a, a.graph.kernels.at[i]);
    kernel_build(&a.builder, &kernel);
  }
  mlirOperationSetOperands(results, 0, nullptr);
  erase_unused_ops(function);
  while (tensor_arguments--)
    mlirBlockEraseArgument(body, 0);
}

bool assign_buffers(ExprPool *pool, MlirOperation module, const Options *) {
  Operations graphs = graph_functions(pool->arena, module);
  if (!check_kernel_level(graphs))
    return false;
  Globals globals = {.symbols = mlirSymbolTableCreate(module),
                     .keys = {.arena = pool->arena},
                     .names = {.arena = pool->arena}};
  for (int i = 0; i < graphs.count; i++)
    assign_function(pool, &globals, graphs.at[i]);
  mlirSymbolTableDestroy(globals.symbols);
  return update_callers(pool->arena, module, graphs);
}
