#include "transforms/blockwise/workgroup.h"

#include "dialect/blockwise.h"
#include "dialect/rock.h"
#include "dialect/rules.h"
#include "support/numbers.h"
#include "transforms/gridwise/tiling.h"

enum { MIN_STREAMED_BYTES = 32 << 20 };

const Index *named(const Expr *x, Range range) { return index_of_expr(x, range); }

// Workgroups go to the dies in turn. Runs of neighbouring tiles on one die share their operands in its cache.
const Index *begin_grid(Workgroup *w, int64_t workgroups, int waves) {
  Builder *b = here(&w->emitter);
  int64_t grid = smaller(workgroups - w->first, UINT32_MAX / (waves * w->chip->wave_size));
  w->all = workgroups;
  w->grid = grid;
  w->waves = waves;
  const Index *id = index_variable(&w->pool->indices, VARIABLE_WORKGROUP, (Range){0, grid - 1});
  scope_bind(&w->emitter, VARIABLE_WORKGROUP, build_grid_id(b, "gpu.block_id", grid));
  int64_t dies = w->chip->dies, run = smaller(MAX_RUN_PER_DIE, grid / dies), round = run * dies;
  if (run < 2)
    return index_plus(id, w->first);
  const Index *regrouped = index_add_scaled(
      index_add_scaled(index_digit(id, dies, run), index_mod(id, dies), run), index_div(id, round), round);
  const Expr *number = expr_select(expr_below(id, grid / round * round), expr_index(regrouped, w->pool->i32),
                                   expr_index(id, w->pool->i32));
  return index_plus(named(number, id->range), w->first);
}

Window window_along(Window window, Axis axis, const Index *tile_number, int64_t tile) {
  window.tile_number[axis] = tile_number;
  window.tile[axis] = tile;
  return window;
}

const Index *window_coordinate(const Window *window, Axis axis) {
  const Index *number = window->tile_number[axis];
  return index_add_scaled(axis_variable(pool_of(number), axis, window->tile[axis]), number,
                          window->tile[axis]);
}

// The axes first grow to whole tiles, under a guard, while each is still one variable. Then they move.
typedef struct {
  Rewrite grow, move;
  Uses wide_axes;
  const Expr *is_first_row;
} Windowing;

static Windowing windowing(Workgroup *w, const Window *window) {
  Windowing steps = {.grow = {.guard = expr_bool(w->pool, true)}, .is_first_row = expr_bool(w->pool, true)};
  for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
    int64_t extent = w->kernel.extents.of[axis];
    if (!window->tile[axis]) {
      steps.move.variables[axis] = index_constant(&w->pool->indices, 0);
      continue;
    }
    steps.grow.variables[axis] = axis_variable(w->pool, axis, round_up(extent, window->tile[axis]));
    steps.grow.guard = expr_and(steps.grow.guard, expr_below(steps.grow.variables[axis], extent));
    steps.move.variables[axis] = window_coordinate(window, axis);
    steps.wide_axes |= window->tile[axis] > 1 ? USES(axis) : 0;
    if (extent == 1)
      steps.is_first_row = expr_and(steps.is_first_row, expr_below(steps.grow.variables[axis], 1));
  }
  return steps;
}

// Along an axis of one element, every row of the tile would load that element. Only the first needs to.
static const Expr *load_once(Rewrite *rewrite, const Expr *x) {
  const Windowing *steps = rewrite->context;
  if (x->opcode != EXPR_READ || !(x->index->uses & steps->wide_axes))
    return x;
  return expr_read(x->value, x->index, expr_and(x->operands[0], steps->is_first_row));
}

const Expr *in_window(Workgroup *w, const Window *window, const Expr *x, Axis padded, const Expr *padding) {
  Windowing steps = windowing(w, window);
  steps.grow.visit = load_once;
  steps.grow.context = &steps;
  x = rewrite_expr(&steps.grow, x);
  if (padding)
    x = expr_select(expr_below(steps.grow.variables[padded], w->kernel.extents.of[padded]), x, padding);
  return rewrite_expr(&steps.move, x);
}

Writes writes_in_window(Workgroup *w, const Window *window, Writes writes) {
  Windowing steps = windowing(w, window);
  Uses axes = 0;
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    axes |= window->tile[axis] ? USES(axis) : 0;
  Writes moved = {};
  for (int i = 0; i < writes.count; i++)
    PUSH(
        w->pool->arena, moved,
        rewrite_write(&steps.move, rewrite_write(&steps.grow, written_once(&w->kernel, writes.at[i], axes))));
  return moved;
}

bool is_streamed(const Workgroup *w, const Window *window, Uses shared, const Expr *operand) {
  const int64_t *size = w->kernel.extents.of;
  bool alone = operand->opcode == EXPR_READ && (operand->uses & USES(AXIS_G) || size[AXIS_G] == 1);
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    alone &= !(shared & USES(axis)) || size[axis] <= window->tile[axis];
  return alone && element_count(type_of(operand->value)) * type_bytes(operand->type) >= MIN_STREAMED_BYTES;
}

const Expr *tile_element(Workgroup *w, int position, MlirValue tile) {
  return expr_argument(w->pool, position, element_type(type_of(tile)));
}

MlirValue map_tiles(Workgroup *w, const Layout *layout, Values tiles, const Expr *element) {
  return op_result(build_tile_map(&w->emitter, layout, tiles, (Region){.yields = {&element, 1}}), 0);
}

MlirValue reduce_tile(Workgroup *w, MlirValue tile, Opcode combiner, const Layout *result) {
  MlirType type = tile_type_get(result, element_type(type_of(tile)));
  if (same_type(type, type_of(tile)))
    return tile;
  return BUILD(here(&w->emitter), &rock_blockwise_reduce_op, .groups = {VALUES(tile)}, .type = type,
               .attributes = {{"combiner", string_attribute(w->pool->context, opcodes[combiner].name)}});
}

MlirValue any_in_wave(Workgroup *w, MlirValue conditions) {
  return BUILD(here(&w->emitter), &rock_blockwise_any_op, .groups = {VALUES(conditions)});
}

const Expr *scalar_of_tile(Workgroup *w, MlirValue tile) {
  MlirValue scalar = BUILD(here(&w->emitter), &rock_blockwise_scalar_op, .groups = {VALUES(tile)},
                           .type = element_type(type_of(tile)));
  return expr_value(w->pool, scalar, USES(VARIABLE_WORKGROUP));
}

static MlirType lds_type(const OperandRing *ring, int64_t slots) {
  Layout tile = {.registers = ring->plan.lds.offsets};
  Digit inner = tile.registers.at[0];
  int64_t columns = layout_extent(&tile, inner.axis),
          shape[] = {slots, digits_size(&tile.registers) / columns, columns};
  return mlirMemRefTypeContiguousGet(ring->element->type, slots ? 3 : 2, slots ? shape : shape + 1,
                                     lds_memory_space(ring->element->pool->context));
}

OperandRing ring_for(Workgroup *w, Operand operand, int64_t slots) {
  Tiling tiling = tiling_of(w->kernel.tiling);
  operand.spare_bytes =
      (int)((tiling_spare_lds_bytes(w->chip, &w->kernel, &tiling, operand.mma) - w->padding_bytes) / slots);
  OperandRing ring = {.plan = plan_operand(w->chip, &tiling, &operand)};
  Layout slot = {.registers = ring.plan.lds.offsets};
  int rows = layout_extent(&slot, operand.side);
  w->padding_bytes +=
      (int)slots * lds_bytes(&ring.plan.lds) / rows * (rows - layout_extent(&operand.wanted, operand.side));
  ring.element = element_overhanging(operand.element, &operand.wanted, &slot);
  kernel_note(&w->kernel, "%s", ring.plan.loading);
  kernel_note(&w->kernel, "%s", ring.plan.reading);
  Builder *b = here(&w->emitter);
  ring.value = BUILD(b, &rock_lds_ring_op, .type = lds_type(&ring, slots),
                     .attributes = {{"lds", lds_attribute(b->context, &ring.plan.lds)},
                                    {"offset", integer_attribute(b->context, 64, w->lds_bytes)},
                                    {"streamed", flag_attribute(b->context, operand.streamed)}});
  w->lds_bytes += (int)round_up(slots * lds_bytes(&ring.plan.lds), w->chip->ring_alignment);
  return ring;
}

void fill(Workgroup *w, const OperandRing *ring, const Index *trip) {
  build_load_tile(&w->emitter, ring->value, trip, ring->plan.direct_bytes, &ring->plan.staged, ring->element);
}

Factor acquire(Workgroup *w, const OperandRing *ring, const Index *trip) {
  MlirValue number = emit_index(&w->emitter, trip, w->pool->index);
  return (Factor){BUILD(here(&w->emitter), &rock_acquire_op, .groups = {VALUES(ring->value), VALUES(number)},
                        .type = lds_type(ring, 0)),
                  &ring->plan};
}

void release(Workgroup *w, Factor slot) {
  BUILD_OP(here(&w->emitter), &rock_release_op, .groups = {VALUES(slot.value)});
}

MlirValue multiply_tiles(Workgroup *w, const Mma *mma, Axis depth, Factor a, Factor b,
                         MlirValue accumulator) {
  MlirContext context = w->pool->context;
  return BUILD(
      here(&w->emitter), &rock_blockwise_gemm_op,
      .groups = {VALUES(a.value), VALUES(b.value), VALUES(accumulator)}, .type = type_of(accumulator),
      .attributes = {{"axis", string_attribute(context, axis_name(depth))},
                     {"size", integer_attribute(context, 64, mma->size)},
                     {"depth", integer_attribute(context, 64, mma->depth)},
                     {"a_layout", a.plan ? layout_attribute(context, &a.plan->wanted) : (MlirAttribute){}},
                     {"b_layout", b.plan ? layout_attribute(context, &b.plan->wanted) : (MlirAttribute){}},
                     {"a_transposed", flag_attribute(context, a.plan && a.plan->transposed)},
                     {"b_transposed", flag_attribute(context, b.plan && b.plan->transposed)}});
}

const Index *trip_variable(const Index *first, const Index *end) {
  return index_variable(first->pool, VARIABLE_TRIP,
                        (Range){first->range.low, larger(first->range.low, end->range.high - 1)});
}

Loop loop_begin(Workgroup *w, const Index *first, const Index *end, Values carried) {
  MlirValue from = emit_index(&w->emitter, first, w->pool->index),
            to = emit_index(&w->emitter, end, w->pool->index);
  Builder body;
  Loop loop = {.op = build_for(here(&w->emitter), from, to, carried, &body)};
  scope_open(&w->emitter, body, 0);
  scope_bind(&w->emitter, VARIABLE_TRIP, block_argument(&body, 0));
  for (int i = 0; i < carried.count; i++)
    PUSH(w->pool->arena, loop.carried, block_argument(&body, i + 1));
  return loop;
}

Values update_end(Workgroup *w, MlirOperation update, Values tiles) {
  build_yield(here(&w->emitter), tiles);
  scope_close(&w->emitter);
  return results_of(w->pool->arena, update);
}

Values loop_end(Workgroup *w, Loop loop, Values carried) { return update_end(w, loop.op, carried); }

MlirOperation update_begin(Workgroup *w, MlirValue condition, Values tiles) {
  Builder then, otherwise;
  MlirOperation update =
      build_if(here(&w->emitter), condition, types_of(w->pool->arena, tiles), &then, &otherwise);
  build_yield(&otherwise, tiles);
  scope_open(&w->emitter, then, 0);
  return update;
}
