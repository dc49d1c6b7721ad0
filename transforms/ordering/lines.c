#include "transforms/ordering/ordering.h"

#include "dialect/sized.h"

Kernel begin_rows(const Maker *maker, int64_t count, int64_t length) {
  Kernel kernel =
      kernel_create(maker->pool, length > 1 ? KERNEL_REDUCE : KERNEL_MAP, maker->builder.location);
  kernel.extents.of[AXIS_M] = count;
  kernel.extents.of[AXIS_K] = length;
  return kernel;
}

Values make_kernel(Maker *maker, Kernel kernel) {
  PUSH(maker->pool->arena, kernel.origin.fused, maker->source);
  MlirOperation op = kernel_build(&maker->builder, &kernel);
  if (maker->graph)
    graph_add(maker->graph, kernel_lift(maker->pool, op));
  return results_of(maker->pool->arena, op);
}

MlirValue make_rows(Maker *maker, Kernel kernel, Spans rows, int64_t length, const Index *index,
                    const Expr *guard, const Expr *element) {
  ExprPool *pool = maker->pool;
  Spans line = {};
  spans_push(pool->arena, &line, span_of(index_constant(&pool->indices, length)));
  MlirType type = sized_tensor_type(pool, 2, (Spans[]){rows, line}, element->type);
  PUSH(pool->arena, kernel.writes,
       (Write){
           .buffer = build_empty(&maker->builder, type), .index = index, .guard = guard, .value = element});
  return make_kernel(maker, kernel).at[0];
}

Lines lines_over(Spans rows, int64_t length) { return (Lines){.rows = rows, .length = length}; }

const Index *line_row(ExprPool *pool, Lines lines) {
  return axis_variable(pool, AXIS_M, room_of(lines.rows));
}

const Index *line_position(ExprPool *pool, Lines lines) { return axis_variable(pool, AXIS_K, lines.length); }

Lines stored_lines(ExprPool *pool, Spans rows, MlirValue tensor) {
  Lines lines = lines_over(rows, element_count(type_of(tensor)) / room_of(rows));
  const Index *place = index_add_scaled(line_position(pool, lines), line_row(pool, lines), lines.length);
  lines.element = expr_read(tensor, place, expr_bool(pool, true));
  return lines;
}

const Expr *line_at(Lines lines, const Index *row, const Index *position, const Expr *is_inside) {
  Rewrite rewrite = {.variables = {[AXIS_M] = row, [AXIS_K] = position}, .guard = is_inside};
  return rewrite_expr(&rewrite, lines.element);
}
