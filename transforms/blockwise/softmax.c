#include "transforms/blockwise/softmax.h"

#include <float.h>
#include <math.h>

enum { LAZY_DOUBLINGS = 8 };

Softmax softmax_create(Workgroup *w, const Layout *scores, const Layout *weighted, double scale) {
  return (Softmax){.w = w,
                   .scores = *scores,
                   .weighted = *weighted,
                   .per_lane = layout_reduced(scores, AXIS_J, AXIS_PART, AXIS_PART),
                   .per_wave = layout_reduced(scores, AXIS_J, AXIS_COPY, AXIS_PART),
                   .per_row = layout_reduced(scores, AXIS_J, AXIS_COPY, AXIS_COPY),
                   .scale = scale};
}

static const Expr *argument(const Softmax *s, int position) {
  return expr_argument(s->w->pool, position, s->w->pool->f32);
}

// The factor from scores to the units of the exponent, in a row with this maximum.
//
// The reference is a rounded product, and the fma that subtracts it has the exact one. From 2^27 on they may
// be 8 doublings apart, and then ever more. Such a row takes a power of two as its unit, whose products are
// exact. That changes no weight by more than the rounding of its score has.
static const Expr *unit_for(const Softmax *s, const Expr *max) {
  double unit = s->scale ? s->scale * M_LOG2E : 1;
  const Expr *is_huge = expr_with(EXPR_GREATER_EQUAL, expr_unary(EXPR_ABS, max), 0x1p27 / unit);
  return expr_select(is_huge, expr_like(max, exp2(ceil(log2(unit)))), expr_like(max, unit));
}

// The arguments of a region that computes `lead`, in this order.
static Values leading(const Softmax *s, MlirValue scores, Values state) {
  Values tiles = {};
  PUSH(s->w->pool->arena, tiles, scores);
  PUSH(s->w->pool->arena, tiles, state.at[SOFTMAX_SHIFT]);
  if (s->scale)
    PUSH(s->w->pool->arena, tiles, state.at[SOFTMAX_UNIT]);
  return tiles;
}

// By how much a score exceeds the reference.
static const Expr *lead(const Softmax *s) {
  if (!s->scale)
    return expr_binary(EXPR_ADD, argument(s, 0), argument(s, 1));
  return expr_fma(argument(s, 0), argument(s, 2), argument(s, 1));
}

static const Expr *power_of(const Softmax *s, const Expr *x) {
  return expr_unary(s->scale ? EXPR_EXP2 : EXPR_EXP, x);
}

static MlirValue filled(const Softmax *s, const Layout *layout, double value) {
  return map_tiles(s->w, layout, (Values){}, expr_like(argument(s, 0), value));
}

static MlirValue combined(const Softmax *s, Opcode opcode, MlirValue tile, MlirValue other) {
  Layout layout = tile_layout(tile);
  return map_tiles(s->w, &layout, VALUES(tile, other), expr_binary(opcode, argument(s, 0), argument(s, 1)));
}

// The reference is never -inf, so a masked score minus it is never NaN.
Values softmax_start(const Softmax *s) {
  Values state = {};
  PUSH(s->w->pool->arena, state, filled(s, &s->per_lane, -INFINITY));
  PUSH(s->w->pool->arena, state, filled(s, &s->weighted, 0));
  PUSH(s->w->pool->arena, state, filled(s, &s->per_lane, 0));
  PUSH(s->w->pool->arena, state, filled(s, &s->per_wave, FLT_MAX));
  if (s->scale)
    PUSH(s->w->pool->arena, state, filled(s, &s->per_wave, s->scale * M_LOG2E));
  return state;
}

static void rescale(const Softmax *s, Values state, Values tiles, const Expr *exponent) {
  MlirValue factor = map_tiles(s->w, &s->per_wave, tiles, power_of(s, exponent));
  state.at[SOFTMAX_WEIGHTED] = combined(s, EXPR_MULTIPLY, state.at[SOFTMAX_WEIGHTED], factor);
  state.at[SOFTMAX_SUM] = combined(s, EXPR_MULTIPLY, state.at[SOFTMAX_SUM], factor);
}

static void move_reference(const Softmax *s, Values state, MlirValue lane_max) {
  MlirValue max = reduce_tile(s->w, lane_max, EXPR_MAXIMUM_NUMBER, &s->per_wave);
  const Expr *unit = unit_for(s, argument(s, 0));
  const Expr *negated = expr_binary(EXPR_MULTIPLY, expr_unary(EXPR_NEGATE, argument(s, 0)), unit);
  MlirValue shift =
      map_tiles(s->w, &s->per_wave, VALUES(max), expr_with(EXPR_MINIMUM_NUMBER, negated, FLT_MAX));
  rescale(s, state, VALUES(shift, state.at[SOFTMAX_SHIFT]),
          expr_binary(EXPR_SUBTRACT, argument(s, 0), argument(s, 1)));
  state.at[SOFTMAX_SHIFT] = shift;
  if (s->scale)
    state.at[SOFTMAX_UNIT] = map_tiles(s->w, &s->per_wave, VALUES(max), unit);
}

MlirValue softmax_step(const Softmax *s, Values state, MlirValue scores, MlirType weight_type) {
  Workgroup *w = s->w;
  MlirValue *at = state.at;
  at[SOFTMAX_MAX] = combined(s, EXPR_MAXIMUM_NUMBER, at[SOFTMAX_MAX],
                             reduce_tile(w, scores, EXPR_MAXIMUM_NUMBER, &s->per_lane));
  MlirValue outgrown =
      map_tiles(w, &s->per_lane, leading(s, at[SOFTMAX_MAX], state),
                expr_with(EXPR_GREATER, lead(s), s->scale ? LAZY_DOUBLINGS : LAZY_DOUBLINGS * M_LN2));
  Values moving = {at + SOFTMAX_WEIGHTED, state.count - SOFTMAX_WEIGHTED};
  MlirOperation update = update_begin(w, any_in_wave(w, outgrown), moving);
  move_reference(s, state, at[SOFTMAX_MAX]);
  Values moved = update_end(w, update, moving);
  for (int i = 0; i < moving.count; i++)
    moving.at[i] = moved.at[i];

  MlirValue weights = map_tiles(w, &s->scores, leading(s, scores, state), power_of(s, lead(s)));
  at[SOFTMAX_SUM] = combined(s, EXPR_ADD, at[SOFTMAX_SUM], reduce_tile(w, weights, EXPR_ADD, &s->per_lane));
  return map_tiles(w, &s->scores, VALUES(weights), expr_convert(argument(s, 0), weight_type));
}

Values softmax_finish(const Softmax *s, Values state) {
  Workgroup *w = s->w;
  MlirValue max = reduce_tile(w, state.at[SOFTMAX_MAX], EXPR_MAXIMUM_NUMBER, &s->per_row);
  // The bound matters only for a row with no key, whose maximum is -inf.
  rescale(s, state, leading(s, max, state),
          expr_with(EXPR_MINIMUM_NUMBER, expr_unary(EXPR_NEGATE, lead(s)), LAZY_DOUBLINGS));
  Layout merged;
  layout_shared_out(&s->weighted, AXIS_N, &merged);
  MlirValue sum = reduce_tile(w, state.at[SOFTMAX_SUM], EXPR_ADD, &s->per_row);
  const Expr *x = argument(s, 0);
  Values results = {};
  PUSH(w->pool->arena, results, reduce_tile(w, state.at[SOFTMAX_WEIGHTED], EXPR_ADD, &merged));
  PUSH(w->pool->arena, results,
       map_tiles(w, &s->per_row, VALUES(max), expr_with(EXPR_MULTIPLY, x, s->scale ? s->scale : 1)));
  PUSH(w->pool->arena, results,
       map_tiles(w, &s->per_row, VALUES(sum), expr_select(expr_with(EXPR_EQUAL, x, 0), expr_like(x, 1), x)));
  return results;
}
