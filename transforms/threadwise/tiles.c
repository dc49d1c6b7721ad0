// Work on register tiles: regions, and what waves agree on.
#include "transforms/threadwise/lane.h"

#include "dialect/rock.h"
#include "scalar/sigmoids.h"
#include "scalar/small_floats.h"
#include "support/numbers.h"

// A batch's loads are all issued before its stores, which they could not pass.
enum { MAX_RUN = 16, RUNS_PER_BATCH = 8 };

const Expr *spell_out(Rewrite *, const Expr *x) {
  return expr_contracted_if_exact(expand_sigmoids(expand_small_floats(x)));
}

const Expr *lane_value(Lane *l, MlirValue value) {
  return expr_value(l->pool, value,
                    USES(VARIABLE_LOCAL) | (element_count(type_of(value)) > 1 ? USES(VARIABLE_ELEMENT) : 0));
}

// Puts the region at the `width` registers from `first`.
static Rewrite at_registers(Lane *l, MlirOperation map, const Layout *layout, int first, int width) {
  Rewrite rewrite = {.visit = spell_out, .done = {.arena = l->pool->arena}};
  for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
    rewrite.variables[axis] = register_coordinate(l, layout, first, axis);
    if (axis == layout->registers.at[0].axis)
      rewrite.variables[axis] = index_add(rewrite.variables[axis], element_variable(l->pool, width));
  }
  for (int i = 0; i < mlirOperationGetNumOperands(map); i++) {
    const Expr *held = lane_value(l, matching_registers(l, op_operand(map, i), layout, first, width));
    table_put(&rewrite.done, expr_argument(l->pool, i, held->type), held);
  }
  return rewrite;
}

// Left to itself, LLVM saves registers by waiting for each of a window's taps before it loads the next.
static void load_together(Lane *l, Rewrite *rewrite, const Region *region, int width) {
  enum { FEW_LOADS = 4, MANY_LOADS = 64 };
  Nodes nodes = {};
  for (int i = 0; i < region->yields.count; i++)
    nodes_add(&nodes, region->yields.at[i]);
  for (int i = 0; i < region->writes.count; i++)
    nodes_add(&nodes, region->writes.at[i].value);
  Exprs reads = nodes_with(&nodes, EXPR_READ);
  if (l->rings_end || l->chip->is_reassembled || reads.count <= FEW_LOADS || reads.count > MANY_LOADS ||
      nodes_with(&nodes, EXPR_SERIAL).count)
    return;
  for (int i = 0; i < reads.count; i++)
    load_ahead(l, rewrite_expr(rewrite, reads.at[i]), width);
  BUILD_OP(here(&l->emitter), &rock_threadwise_order_op);
}

bool lower_tile_map(Lane *l, MlirOperation op) {
  Arena *arena = l->pool->arena;
  Layout layout = layout_of(op_attribute(op, "layout"));
  Region region = lift_tile_region(&l->lifter, op);
  Digit fastest = layout.registers.at[0];
  int width = fastest.stride == 1 ? (int)gcd(fastest.extent, MAX_RUN) : 1,
      count = digits_size(&layout.registers);
  const Expr *is_first_copy = expr_below(lane_coordinate(l, &layout, AXIS_COPY), 1);
  Registers *results = NEW(arena, Registers, region.yields.count);
  Writes pending = {};
  for (int first = 0; first < count; first += width) {
    Rewrite rewrite = at_registers(l, op, &layout, first, width);
    load_together(l, &rewrite, &region, width);
    for (int i = 0; i < region.yields.count; i++)
      PUSH(arena, results[i].pieces, emit_vector(l, rewrite_expr(&rewrite, region.yields.at[i]), width));
    for (int i = 0; i < region.writes.count; i++) {
      Write write = rewrite_write(&rewrite, region.writes.at[i]);
      write.guard = expr_and(write.guard, is_first_copy);
      if (expr_is(write.guard, 0))
        continue;
      write.value = lane_value(l, emit_vector(l, write.value, width));
      PUSH(arena, pending, write);
    }
    if (first + width == count || (first / width + 1) % RUNS_PER_BATCH == 0) {
      for (int i = 0; i < pending.count; i++)
        emit_write(l, pending.at[i], width);
      pending = (Writes){};
    }
  }
  for (int i = 0; i < region.yields.count; i++)
    set_registers(l, op_result(op, i), (Registers){results[i].pieces, width});
  return true;
}

// Of two lanes, the lower gets both of their `low` runs as one, and the higher both of their `high` runs.
static MlirValue traded_runs(Lane *l, MlirValue low, MlirValue high, int distance) {
  Builder *b = here(&l->emitter);
  MlirType i32 = l->pool->i32, run = type_of(low);
  int count = (int)element_count(run) * type_bits(run) / 32;
  MlirValue lows = build_bitcast(b, low, vector_type(i32, count));
  MlirValue highs = mlirValueEqual(low, high) ? lows : build_bitcast(b, high, type_of(lows));
  Values traded = {NEW(b->arena, MlirValue, 2 * count), 2 * count};
  for (int i = 0; i < count; i++) {
    MlirValue first = build_extract(b, lows, i, 1);
    MlirValue second = mlirValueEqual(low, high) ? first : build_extract(b, highs, i, 1);
    MlirOperation both = BUILD_OP(b, &rock_threadwise_trade_op, .groups = {VALUES(first), VALUES(second)},
                                  .types = TYPES(i32, i32),
                                  .attributes = {{"distance", integer_attribute(b->context, 64, distance)}});
    traded.at[i] = op_result(both, 0);
    traded.at[count + i] = op_result(both, 1);
  }
  return build_bitcast(b, build_concat(b, traded),
                       vector_type(element_type(run), 2 * (int)element_count(run)));
}

// The lower lane of two keeps its runs at even places and gets its neighbour's. The higher gets the odd ones.
bool lower_tile_trade(Lane *l, MlirOperation op) {
  MlirValue tile = op_operand(op, 0);
  Layout from = tile_layout(tile), to;
  int distance = layout_with_longer_runs(&from, &to), run = from.registers.at[0].extent;
  Axis axis = from.registers.at[0].axis;
  Registers result = {.width = 2 * run};
  for (int first = 0; first < digits_size(&to.registers); first += 2 * run) {
    MlirValue runs[2];
    Point point = digits_point(&to.registers, first);
    for (int i = 0; i < 2; i++) {
      runs[i] = take_registers(l, registers_of(l, tile), digits_number(&from.registers, point), run);
      point.at[axis] += digits_point(&to.lanes, distance).at[axis];
    }
    PUSH(l->pool->arena, result.pieces, traded_runs(l, runs[0], runs[1], distance));
  }
  set_registers(l, op_result(op, 0), result);
  return true;
}

bool lower_tile_pool(Lane *l, MlirOperation op) {
  MlirValue tile = op_operand(op, 0);
  Layout from = tile_layout(tile), to;
  int distance = layout_pooled(&from, &to), run = from.registers.at[0].extent;
  Registers result = {.width = 2 * run};
  for (int first = 0; first < digits_size(&from.registers); first += run) {
    MlirValue own = take_registers(l, registers_of(l, tile), first, run);
    PUSH(l->pool->arena, result.pieces, traded_runs(l, own, own, distance));
  }
  set_registers(l, op_result(op, 0), result);
  return true;
}

bool lower_tile_pick(Lane *l, MlirOperation op) {
  MlirValue tile = op_operand(op, 0);
  Layout from = tile_layout(tile), to = tile_layout(op_result(op, 0));
  Registers picked = {.width = 1};
  for (int reg = 0; reg < digits_size(&to.registers); reg++) {
    Point point = digits_point(&to.registers, reg);
    point.at[AXIS_S] = (int)op_integer(op, "sibling");
    PUSH(l->pool->arena, picked.pieces,
         take_registers(l, registers_of(l, tile), digits_number(&from.registers, point), 1));
  }
  set_registers(l, op_result(op, 0), picked);
  return true;
}

bool lower_tile_any(Lane *l, MlirOperation op) {
  Registers conditions = regrouped(l, registers_of(l, op_operand(op, 0)), 1);
  Builder *b = here(&l->emitter);
  MlirValue any = conditions.pieces.at[0];
  for (int i = 1; i < conditions.pieces.count; i++)
    any = build_binary(b, "arith.ori", any, conditions.pieces.at[i]);
  lift_bind(&l->lifter, op_result(op, 0),
            lane_value(l, BUILD(b, &rock_threadwise_any_op, .groups = {VALUES(any)})));
  return true;
}

bool lower_tile_scalar(Lane *l, MlirOperation op) {
  MlirValue element = take_registers(l, registers_of(l, op_operand(op, 0)), 0, 1);
  MlirValue shared = BUILD(here(&l->emitter), &rock_threadwise_uniform_op, .groups = {VALUES(element)},
                           .type = type_of(element));
  lift_bind(&l->lifter, op_result(op, 0), expr_value(l->pool, shared, USES(VARIABLE_WORKGROUP)));
  return true;
}
