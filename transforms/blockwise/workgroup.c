// The ops on register tiles, and the loops and branches that carry them.
#include "transforms/blockwise/workgroup.h"

#include "dialect/blockwise.h"
#include "dialect/rock.h"
#include "support/numbers.h"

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

MlirValue pick_sibling(Workgroup *w, MlirValue tile, int sibling) {
  Layout layout = tile_layout(tile);
  layout.registers = digits_without(&layout.registers, AXIS_S);
  return BUILD(here(&w->emitter), &rock_blockwise_pick_op, .groups = {VALUES(tile)},
               .type = tile_type_get(&layout, element_type(type_of(tile))),
               .attributes = {{"sibling", integer_attribute(w->pool->context, 64, sibling)}});
}

MlirValue any_in_wave(Workgroup *w, MlirValue conditions) {
  return BUILD(here(&w->emitter), &rock_blockwise_any_op, .groups = {VALUES(conditions)});
}

const Expr *scalar_of_tile(Workgroup *w, MlirValue tile) {
  MlirValue scalar = BUILD(here(&w->emitter), &rock_blockwise_scalar_op, .groups = {VALUES(tile)},
                           .type = element_type(type_of(tile)));
  return expr_value(w->pool, scalar, USES(VARIABLE_WORKGROUP));
}

MlirValue multiply_tiles(Workgroup *w, const Mma *mma, Axis depth, Factor a, Factor b,
                         MlirValue accumulator) {
  MlirContext context = w->pool->context;
  return BUILD(
      here(&w->emitter), &rock_blockwise_gemm_op,
      .groups = {VALUES(a.value), VALUES(b.value), VALUES(accumulator), VALUES(a.exponents, b.exponents)},
      .type = type_of(accumulator),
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

static Loop open_loop(Workgroup *w, Variable variable, const Index *first, const Index *end, Values carried) {
  MlirValue from = emit_index(&w->emitter, first, w->pool->index),
            to = emit_index(&w->emitter, end, w->pool->index);
  Builder body;
  Loop loop = {.op = build_for(here(&w->emitter), from, to, carried, &body)};
  if (variable == VARIABLE_TILE)
    op_set_attribute(loop.op, ROCK_WALK, flag_attribute(w->pool->context, true));
  scope_open(&w->emitter, body, 0);
  scope_bind(&w->emitter, variable, block_argument(&body, 0));
  for (int i = 0; i < carried.count; i++)
    PUSH(w->pool->arena, loop.carried, block_argument(&body, i + 1));
  return loop;
}

Loop loop_begin(Workgroup *w, const Index *first, const Index *end, Values carried) {
  return open_loop(w, VARIABLE_TRIP, first, end, carried);
}

static Values kept(Workgroup *w, Values values) {
  Values copy = {};
  for (int i = 0; i < values.count; i++)
    PUSH(w->pool->arena, copy, values.at[i]);
  return copy;
}

Loop repeat_begin(Workgroup *w, const Index *trips, Values carried) {
  return trips->range.high > 1 ? loop_begin(w, index_constant(&w->pool->indices, 0), trips, carried)
                               : (Loop){.carried = kept(w, carried)};
}

Loop walk_begin(Workgroup *w, const Index *tiles, Values carried) {
  return tiles->range.high > 1 ? open_loop(w, VARIABLE_TILE, index_constant(tiles->pool, 0), tiles, carried)
                               : (Loop){.carried = kept(w, carried)};
}

Values update_end(Workgroup *w, MlirOperation update, Values tiles) {
  build_yield(here(&w->emitter), tiles);
  scope_close(&w->emitter);
  return results_of(w->pool->arena, update);
}

Values loop_end(Workgroup *w, Loop loop, Values carried) {
  return loop.op.ptr ? update_end(w, loop.op, carried) : kept(w, carried);
}

MlirOperation update_begin(Workgroup *w, MlirValue condition, Values tiles) {
  Builder then, otherwise;
  MlirOperation update =
      build_if(here(&w->emitter), condition, types_of(w->pool->arena, tiles), &then, &otherwise);
  build_yield(&otherwise, tiles);
  scope_open(&w->emitter, then, 0);
  return update;
}
