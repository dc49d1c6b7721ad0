#include "transforms/blockwise/softmax.h"

#include <float.h>
#include <math.h>

enum { LAZY_DOUBLINGS = 8 };

Softmax softmax_create(Workgroup *w, const Layout *scores, const Layout *weighted, double scale) {
  return (Softmax){w,
                   *scores,
                   *weighted,
                   layout_reduced(scores, AXIS_J, AXIS_PART, AXIS_PART),
                   layout_reduced(scores, AXIS_J, AXIS_COPY, AXIS_PART),
                   layout_reduced(scores, AXIS_J, AXIS_COPY, AXIS_COPY),
                   scale};
}

static const Expr *argument(const Softmax *s, int position) {
  return expr_argument(s->w->pool, position, s->w->pool->f32);
}
static const Expr *in_units(const Softmax *s, const Expr *score) {
  return s->scale ? expr_with(EXPR_MULTIPLY, score, s->scale * M_LOG2E) : score;
}

static const Expr *power_of_difference(const Softmax *s, const Expr *x, const Expr *y) {
  return expr_unary(s->scale ? EXPR_EXP2 : EXPR_EXP, expr_binary(EXPR_SUBTRACT, x, y));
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
  PUSH(s->w->pool->arena, state, filled(s, &s->weighted, 0));
  PUSH(s->w->pool->arena, state, filled(s, &s->per_lane, 0));
  PUSH(s->w->pool->arena, state, filled(s, &s->per_lane, -INFINITY));
  PUSH(s->w->pool->arena, state, filled(s, &s->per_wave, -FLT_MAX));
  return state;
}

// Moves both sums to the reference that `max` gives, and returns that.
static MlirValue rescale(const Softmax *s, Values state, MlirValue max) {
  Layout layout = tile_layout(max);
  MlirValue reference = map_tiles(s->w, &layout, VALUES(max),
                                  expr_with(EXPR_MAXIMUM_NUMBER, in_units(s, argument(s, 0)), -FLT_MAX));
  MlirValue factor = map_tiles(s->w, &s->per_wave, VALUES(state.at[SOFTMAX_REFERENCE], reference),
                               power_of_difference(s, argument(s, 0), argument(s, 1)));
  state.at[SOFTMAX_WEIGHTED] = combined(s, EXPR_MULTIPLY, state.at[SOFTMAX_WEIGHTED], factor);
  state.at[SOFTMAX_SUM] = combined(s, EXPR_MULTIPLY, state.at[SOFTMAX_SUM], factor);
  return reference;
}

MlirValue softmax_step(const Softmax *s, Values state, MlirValue scores, MlirType weight_type) {
  Workgroup *w = s->w;
  MlirValue *at = state.at;
  at[SOFTMAX_MAX] = combined(s, EXPR_MAXIMUM_NUMBER, at[SOFTMAX_MAX],
                             reduce_tile(w, scores, EXPR_MAXIMUM_NUMBER, &s->per_lane));
  const Expr *lead = expr_binary(EXPR_SUBTRACT, in_units(s, argument(s, 0)), argument(s, 1));
  MlirValue outgrown =
      map_tiles(w, &s->per_lane, VALUES(at[SOFTMAX_MAX], at[SOFTMAX_REFERENCE]),
                expr_with(EXPR_GREATER, lead, s->scale ? LAZY_DOUBLINGS : LAZY_DOUBLINGS * M_LN2));
  MlirOperation update = update_begin(w, any_in_wave(w, outgrown),
                                      VALUES(at[SOFTMAX_WEIGHTED], at[SOFTMAX_SUM], at[SOFTMAX_REFERENCE]));
  MlirValue reference = rescale(s, state, reduce_tile(w, at[SOFTMAX_MAX], EXPR_MAXIMUM_NUMBER, &s->per_wave));
  Values updated = update_end(w, update, VALUES(at[SOFTMAX_WEIGHTED], at[SOFTMAX_SUM], reference));
  at[SOFTMAX_WEIGHTED] = updated.at[0];
  at[SOFTMAX_REFERENCE] = updated.at[2];

  MlirValue weights = map_tiles(w, &s->scores, VALUES(scores, at[SOFTMAX_REFERENCE]),
                                power_of_difference(s, in_units(s, argument(s, 0)), argument(s, 1)));
  at[SOFTMAX_SUM] = combined(s, EXPR_ADD, updated.at[1], reduce_tile(w, weights, EXPR_ADD, &s->per_lane));
  return map_tiles(w, &s->scores, VALUES(weights), expr_convert(argument(s, 0), weight_type));
}

Values softmax_finish(const Softmax *s, Values state) {
  Workgroup *w = s->w;
  MlirValue max = reduce_tile(w, state.at[SOFTMAX_MAX], EXPR_MAXIMUM_NUMBER, &s->per_row);
  rescale(s, state, max);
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
