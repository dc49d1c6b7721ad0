#include "transforms/ordering/groups.h"

#include "support/numbers.h"

enum { FIELD_GROUP, FIELD_FIRST, FIELD_COUNT, FIELDS };
enum { LEAST_HEIGHT = 16, USUAL_HEIGHT = 128, TALL_GROUP = 1024 };

// Most groups should fit into one slot, or else fill several, since the last is half empty.
static int64_t height_for(int64_t rows, int64_t groups, int64_t depth) {
  int64_t mean = depth * ceil_div(rows, groups), height = round_up_to_power_of_two(mean + (mean / 2));
  height = smaller(larger(height, LEAST_HEIGHT), mean >= TALL_GROUP ? 2 * USUAL_HEIGHT : USUAL_HEIGHT);
  return larger(height / depth, 1);
}

// The furthest end of the groups before `group`.
static const Expr *start_of(Lines ends, const Index *group, const Index *rows) {
  ExprPool *pool = ends.element->pool;
  const Index *previous = index_plus(group, -1);
  const Expr *is_listed = expr_and(expr_nonnegative(previous), expr_below(previous, ends.length));
  const Expr *end = line_at(ends, index_constant(group->pool, 0), previous, is_listed),
             *last = expr_index(rows, end->type);
  end = expr_select(is_listed, expr_binary(EXPR_MINIMUM, expr_with(EXPR_MAXIMUM, end, 0), last),
                    expr_like(end, 0));
  return expr_prefix(EXPR_MAXIMUM,
                     expr_convert(expr_select(expr_below(previous, ends.length), end, last), pool->i32));
}

// For each group: its first row, the row after its last, and the slot after its last.
enum { BOUND_START, BOUND_END, BOUND_SLOTS, BOUNDS };

static void make_bounds(Maker *maker, Lines ends, const Index *rows, int64_t height, Lines out[BOUNDS]) {
  ExprPool *pool = maker->pool;
  Kernel kernel = begin_rows(maker, 1, ends.length + 1);
  const Index *group = kernel_axis(&kernel, AXIS_K);
  const Expr *start = start_of(ends, group, rows), *end = start_of(ends, index_plus(group, 1), rows);
  const Expr *rounded = expr_with(EXPR_ADD, expr_binary(EXPR_SUBTRACT, end, start), (double)(height - 1));
  const Expr *bounds[] = {start, end, expr_prefix(EXPR_ADD, expr_with(EXPR_DIVIDE, rounded, (double)height))};
  MlirType type = mlirRankedTensorTypeGet(1, (int64_t[]){ends.length + 1}, pool->i32, (MlirAttribute){});
  for (int i = 0; i < BOUNDS; i++)
    PUSH(pool->arena, kernel.writes,
         (Write){.buffer = build_empty(&maker->builder, type),
                 .index = group,
                 .guard = expr_bool(pool, true),
                 .value = bounds[i]});
  Values results = make_kernel(maker, kernel);
  for (int i = 0; i < BOUNDS; i++)
    out[i] = stored_lines(pool, (Spans){}, results.at[i]);
}

// Each slot has a row at least, and each group has one slot at most that is not full.
static const Index *most_slots(const Index *rows, int64_t groups, int64_t height) {
  return size_min(
      rows, size_div(index_plus(rows, (groups + 1) * (height - 1)), index_constant(rows->pool, height)));
}

Slots make_slots(Maker *maker, Lines ends, const Index *rows, int64_t depth) {
  ExprPool *pool = maker->pool;
  Slots slots = {.groups = ends.length,
                 .rows = rows->range.high,
                 .height = height_for(usual_value(rows), ends.length, depth)};
  slots.count = most_slots(rows, slots.groups, slots.height);
  Lines bounds[BOUNDS];
  make_bounds(maker, ends, rows, slots.height, bounds);

  Kernel kernel = begin_rows(maker, slots.count->range.high, 1);
  const Index *slot = kernel_axis(&kernel, AXIS_M), *zero = index_constant(&pool->indices, 0);
  const Expr *always = expr_bool(pool, true), *number = expr_index(slot, pool->i32);
  const Expr *passed =
      count_below(bounds[BOUND_SLOTS], zero, zero, slots.groups, expr_with(EXPR_ADD, number, 1));
  const Index *group = index_of_expr(passed, (Range){0, slots.groups}), *previous = index_plus(group, -1);
  const Expr *has_previous = expr_nonnegative(previous);
  const Expr *earlier = expr_select(has_previous, line_at(bounds[BOUND_SLOTS], zero, previous, has_previous),
                                    expr_like(number, 0));
  const Expr *skipped =
      expr_with(EXPR_MULTIPLY, expr_binary(EXPR_SUBTRACT, number, earlier), (double)slots.height);
  const Expr *first = expr_binary(EXPR_ADD, line_at(bounds[BOUND_START], zero, group, always), skipped);
  const Expr *left = expr_binary(EXPR_SUBTRACT, line_at(bounds[BOUND_END], zero, group, always), first);
  const Expr *fields[] = {[FIELD_GROUP] = passed, [FIELD_FIRST] = first, [FIELD_COUNT] = left};
  MlirType type = mlirRankedTensorTypeGet(1, &kernel.extents.of[AXIS_M], pool->i32, (MlirAttribute){});
  for (int i = 0; i < FIELDS; i++)
    PUSH(pool->arena, kernel.writes,
         (Write){.buffer = build_empty(&maker->builder, type),
                 .index = slot,
                 .guard = always,
                 .value = fields[i]});
  slots.fields = make_kernel(maker, kernel);
  return slots;
}

static const Index *field_of(const Slots *slots, int field, const Index *g, int64_t most) {
  return index_clamped(expr_read(slots->fields.at[field], g, expr_bool(pool_of(g), true)), (Range){0, most});
}

SlotRow slot_row(const Slots *slots, const Index *g, const Index *member) {
  const Index *count = field_of(slots, FIELD_COUNT, g, slots->height);
  return (SlotRow){.group = field_of(slots, FIELD_GROUP, g, slots->groups - 1),
                   .row = index_add(field_of(slots, FIELD_FIRST, g, slots->rows - 1), member),
                   .exists = expr_and(expr_below_size(g, slots->count),
                                      expr_nonnegative(index_plus(index_subtract(count, member), -1))),
                   .has_group = expr_below(field_of(slots, FIELD_GROUP, g, slots->groups), slots->groups)};
}
