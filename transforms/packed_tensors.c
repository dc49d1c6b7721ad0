#include "transforms/packed_tensors.h"

#include "dialect/sized.h"
#include "scalar/packed.h"
#include "support/numbers.h"
#include "transforms/addresses.h"

bool fills_whole_bytes(ExprPool *pool, MlirType tensor) {
  if (!is_sized_tensor(tensor))
    return true;
  Spans spans = spans_of(pool, tensor);
  const Index *fastest = spans.at[spans.count - 1].size;
  return index_alignment(fastest) % packed_group(tensor).elements == 0;
}

Table loose_tensors(const Graph *graph) {
  Table loose = {.arena = graph->pool->arena};
  for (int i = 0; i < graph->kernels.count; i++) {
    const Kernel *kernel = graph->kernels.at[i];
    for (const Write *write = kernel->writes.at; write < kernel->writes.at + kernel->writes.count; write++) {
      MlirType type = type_of(write->result);
      if (is_packed(type) && !(is_plain_map(kernel) && fills_whole_bytes(graph->pool, type)))
        table_put(&loose, first_version(graph, write->result).ptr, kernel);
    }
  }
  return loose;
}

const Index *packed_bytes_of(const Index *count, MlirType tensor) {
  return size_ceil_div(index_scale(count, type_bits(tensor)), 8);
}

static MlirType bits_type(const ExprPool *pool, MlirType type) {
  return integer_type(pool->context, type_bits(type));
}

const Expr *loose_element(const Expr *byte, MlirType type) {
  return expr_cast(EXPR_BITCAST, expr_convert(byte, bits_type(byte->pool, type)), type);
}

const Expr *loose_byte(const Expr *element) { return packed_byte((Exprs){&element, 1}, 0); }

Kernel packing_map(const Kernel *plain_map, MlirValue bytes) {
  ExprPool *pool = plain_map->pool;
  const Write *write = plain_map->writes.at;
  MlirType tensor = type_of(write->result);
  PackedGroup group = packed_group(tensor);
  Kernel map = *plain_map;
  map.extents.of[AXIS_M] = ceil_div(element_count(tensor), group.elements);
  map.writes = (Writes){};
  const Index *first = index_scale(kernel_axis(&map, AXIS_M), group.elements);
  Exprs elements = {};
  for (int i = 0; i < group.elements; i++) {
    const Index *place = index_plus(first, i);
    Rewrite at = {.variables = {[AXIS_M] = place}, .guard = expr_below(place, element_count(tensor))};
    PUSH(pool->arena, elements,
         expr_select(at.guard, rewrite_expr(&at, write->value), expr_like(write->value, 0)));
  }
  Address address = address_in_buffer(tensor, (Address){first, write->guard});
  for (int i = 0; i < group.bytes; i++) {
    const Index *at = index_plus(index_scale(index_div(address.index, group.elements), group.bytes), i);
    const Expr *exists = expr_and(address.guard, expr_below(at, element_count(type_of(bytes))));
    PUSH(pool->arena, map.writes,
         (Write){.buffer = bytes, .index = at, .guard = exists, .value = packed_byte(elements, i)});
  }
  return map;
}
