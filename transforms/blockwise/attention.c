// Attention, for one workgroup. The scores are computed with the keys along a lane's registers, so a row's
// softmax is nearly all local, and the weights are already laid out as an operand of the second product.
#include "transforms/blockwise/workgroup.h"

#include "support/numbers.h"
#include "transforms/attention/attention.h"
#include "transforms/blockwise/product.h"
#include "transforms/blockwise/softmax.h"
#include "transforms/gridwise/tiling.h"

#include <math.h>

// The query tiles of a head are neighbours, so that they share K and V in a cache. Under a causal mask the
// last has the most work, so it starts first. A few heads then go together, enough for two rounds of a die,
// so that the units that began with the least work take the most in the second.
static Window place_tile(Workgroup *w, const Tiling *t) {
  const int64_t *size = w->kernel.extents.of;
  int64_t rows = ceil_div(size[AXIS_M], t->m), columns = ceil_div(size[AXIS_N], t->n);
  int64_t heads =
      w->kernel.parts[PART_LAST_KEY]->uses & USES(AXIS_M) ? larger(1, MAX_RUN_PER_DIE / (rows * columns)) : 1;
  while (size[AXIS_G] % heads)
    heads--;
  const Index *id = begin_grid(w, size[AXIS_G] * rows * columns, (int)tiling_waves(t));
  const Index *numbers[] = {
      [AXIS_G] =
          index_add_scaled(index_digit(id, columns, heads), index_div(id, heads * rows * columns), heads),
      [AXIS_M] = index_plus(index_scale(index_digit(id, columns * heads, rows), -1), rows - 1),
      [AXIS_N] = index_mod(id, columns)};
  const int64_t tiles[] = {[AXIS_G] = 1, [AXIS_M] = t->m, [AXIS_N] = t->n};
  Window window = {};
  for (Axis axis = AXIS_G; axis <= AXIS_N; axis++)
    window = window_along(window, axis, named(expr_index(numbers[axis], w->pool->i32), numbers[axis]->range),
                          tiles[axis]);
  return window;
}

static Window only(const Window *window, Uses axes) {
  Window kept = {};
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    if (axes & USES(axis))
      kept = window_along(kept, axis, window->tile_number[axis], window->tile[axis]);
  return kept;
}

enum { G = USES(AXIS_G), M = USES(AXIS_M), N = USES(AXIS_N), K = USES(AXIS_K), J = USES(AXIS_J) };

// The least or greatest of a bound over the tile's queries: by its form if that shows it, else by reducing
// it.
static const Index *over_queries(Workgroup *w, const Window *tile, const Layout *scores, Part bound,
                                 Opcode side) {
  const Expr *x = w->kernel.parts[bound];
  Range keys = {bound == PART_FIRST_KEY ? 0 : -1, w->kernel.extents.of[AXIS_J] - (bound == PART_LAST_KEY)};
  const Index *top = index_scale(tile->tile_number[AXIS_M], tile->tile[AXIS_M]);
  const Expr *bottom = expr_index(index_plus(top, tile->tile[AXIS_M] - 1), w->pool->i32);
  const Index *ends[] = {top, index_clamped(bottom, (Range){0, w->kernel.extents.of[AXIS_M] - 1})};
  const Expr *extreme = expr_bound(x, AXIS_M, ends, side);
  if (extreme)
    return index_clamped(expr_substitute(extreme, AXIS_G, tile->tile_number[AXIS_G]), keys);
  Window queries = only(tile, G | M);
  Layout rows = layout_reduced(scores, AXIS_J, AXIS_COPY, AXIS_COPY),
         one = layout_reduced(&rows, AXIS_M, AXIS_COPY, AXIS_COPY);
  MlirValue each = map_tiles(w, &rows, (Values){},
                             in_window(w, &queries, x, AXIS_M, reduction_identity(w->pool, side, x->type)));
  return index_clamped(scalar_of_tile(w, reduce_tile(w, each, side, &one)), keys);
}

// Tiles of keys: [first, end) are visited, and [first_whole, end_whole) lie inside every query's band.
typedef struct {
  const Index *first, *end, *first_whole, *end_whole;
  const Index *last_live_key;
} KeyTiles;

static KeyTiles key_tiles(Workgroup *w, const Window *tile, const Layout *scores, int64_t step) {
  KeyTiles tiles = {.last_live_key = over_queries(w, tile, scores, PART_LAST_KEY, EXPR_MAXIMUM)};
  tiles.end = index_div(index_plus(tiles.last_live_key, step), step);
  tiles.end_whole =
      index_div(index_plus(over_queries(w, tile, scores, PART_LAST_KEY, EXPR_MINIMUM), 1), step);
  tiles.first = index_div(over_queries(w, tile, scores, PART_FIRST_KEY, EXPR_MINIMUM), step);
  tiles.first_whole =
      index_div(index_plus(over_queries(w, tile, scores, PART_FIRST_KEY, EXPR_MAXIMUM), step - 1), step);
  // Keys that some query of the batch sees hold real numbers, so where all are seen the loads need no guard.
  const Expr *last = w->kernel.parts[PART_LAST_KEY];
  const Index *last_query = index_constant(&w->pool->indices, w->kernel.extents.of[AXIS_M] - 1);
  if (expr_range(expr_substitute(last, AXIS_M, last_query)).low >= w->kernel.extents.of[AXIS_J] - 1)
    tiles.last_live_key = index_constant(&w->pool->indices, w->kernel.extents.of[AXIS_J] - 1);
  return tiles;
}

// Dead keys load as zeros: a weight of 0 would not cancel a NaN in V.
static OperandRing key_ring(Workgroup *w, const Window *step, const KeyTiles *tiles, Operand operand,
                            int64_t slots) {
  operand.streamed = is_streamed(w, step, M | N, operand.element);
  Window window = only(step, G | USES(operand.side) | USES(operand.depth));
  const Expr *zero = expr_like(operand.element, 0);
  const Expr *live = expr_nonnegative(index_subtract(tiles->last_live_key, kernel_axis(&w->kernel, AXIS_J)));
  operand.element = in_window(w, &window, expr_select(live, operand.element, zero), operand.depth, zero);
  return ring_for(w, operand, slots);
}

static MlirValue mask_edge(Workgroup *w, const Window *step, const KeyTiles *tiles, MlirValue scores) {
  const Index *trip = step->tile_number[AXIS_J], *key = window_coordinate(step, AXIS_J);
  const Expr *early = expr_below(index_subtract(trip, tiles->first_whole), 0),
             *late = expr_nonnegative(index_subtract(trip, tiles->end_whole));
  const Expr *is_edge = expr_binary(EXPR_OR, early, late), *kept = expr_bool(w->pool, true);
  if (expr_is(is_edge, 0))
    return scores;
  Window queries = only(step, G | M);
  for (Part bound = PART_FIRST_KEY; bound <= PART_LAST_KEY; bound++) {
    const Expr *x = in_window(w, &queries, w->kernel.parts[bound], AXIS_M, nullptr);
    const Index *beyond = index_subtract(key, index_clamped(x, (Range){INT32_MIN / 2, INT32_MAX / 2}));
    kept = expr_and(kept, expr_nonnegative(index_scale(beyond, bound == PART_FIRST_KEY ? 1 : -1)));
  }
  Layout layout = tile_layout(scores);
  MlirOperation update = update_begin(w, emit_expr(&w->emitter, is_edge), VALUES(scores));
  const Expr *score = tile_element(w, 0, scores);
  return update_end(w, update,
                    VALUES(map_tiles(w, &layout, VALUES(scores),
                                     expr_select(kept, score, expr_like(score, -INFINITY)))))
      .at[0];
}

// A lane's scores are short runs of keys, and V must be read in those runs. But which key a row of the first
// product takes is free, so the keys are dealt out such that two runs join and make one full read.
static void lengthen_runs_of_keys(Layout *scores, Layout *key_rows, int value_bytes) {
  Digits held = digits_along(&scores->registers, AXIS_J);
  if (2 * held.at[0].extent * value_bytes != GRANULE_BYTES || !held.at[1].extent || held.at[1].extent % 2)
    return;
  *scores = layout_with_bit_moved(scores, AXIS_J, held.at[1].stride, held.at[0].extent);
  *key_rows = layout_with_bit_moved(key_rows, AXIS_J, held.at[1].stride, held.at[0].extent);
}

// A score is computed once, so no other reader could see its products rounded.
static const Expr *contract(Rewrite *, const Expr *x) { return expr_contracted(x); }

void lower_attention(Workgroup *w) {
  const Kernel *attention = &w->kernel;
  ExprPool *pool = w->pool;
  Tiling t = tiling_of(attention->tiling);
  const Expr *q = attention->parts[PART_A], *k = attention->parts[PART_B], *v = attention->parts[PART_V];
  const Mma *scoring = chip_mma(w->chip, type_text(pool->arena, q->type), type_text(pool->arena, k->type),
                                t.mma_size, t.mma_depth);
  const Mma *weighing = best_mma(w->chip, v, v, t.mma_size, t.j / t.j_waves);
  Side queries = {AXIS_M, (int)t.m, (int)t.m_waves}, keys = {AXIS_J, (int)t.j, (int)t.j_waves},
       values = {AXIS_N, (int)t.n, 1};
  Layout scores = result_layout(scoring, keys, queries), sums = result_layout(weighing, values, queries);
  sums.waves = layout_reduced(&scores, AXIS_J, AXIS_COPY, AXIS_PART).waves; // waves that share out the keys
  DepthOrder head = widest_order(scoring, AXIS_K, (int)t.k, type_bytes(q->type));
  Layout key_rows = operand_layout(scoring, keys, head, &scores.waves);
  if (!chip_transposed_read(w->chip, type_bits(v->type)))
    lengthen_runs_of_keys(&scores, &key_rows, type_bytes(v->type));

  const Index *zero = index_constant(&pool->indices, 0);
  Window tile = window_along(place_tile(w, &t), AXIS_K, zero, t.k), query_window = only(&tile, G | M | K);
  KeyTiles tiles = key_tiles(w, &tile, &scores, t.j);
  emit_index(&w->emitter, tiles.end, pool->index); // a length is loaded first, since the keys wait for it
  const Index *trip = trip_variable(tiles.first, tiles.end);
  Window step = window_along(tile, AXIS_J, trip, t.j), score_window = only(&step, G | M | J);
  int64_t slots = smaller(t.slots, trip->range.high - trip->range.low + 1);

  Operand query = {"Q",    in_window(w, &query_window, q, AXIS_K, expr_like(q, 0)), AXIS_M,
                   AXIS_K, operand_layout(scoring, queries, head, &scores.waves),   .mma = scoring};
  OperandRing query_ring = t.queries_in_lds ? ring_for(w, query, 1) : (OperandRing){};
  if (t.queries_in_lds)
    fill(w, &query_ring, zero);
  else
    kernel_note(&w->kernel, "Q: read plainly, because it is held in registers");
  Factor held = t.queries_in_lds ? acquire(w, &query_ring, zero)
                                 : (Factor){.value = map_tiles(w, &query.wanted, (Values){}, query.element)};
  OperandRing key =
      key_ring(w, &step, &tiles, (Operand){"K", k, AXIS_J, AXIS_K, key_rows, .mma = scoring}, slots);
  OperandRing value =
      key_ring(w, &step, &tiles,
               (Operand){"V", v, AXIS_N, AXIS_J,
                         operand_layout(weighing, values, order_of_result(&scores, AXIS_J), &scores.waves),
                         .mma = weighing},
               slots);

  // A plain scale is left for the softmax, which folds it into its exponent.
  const Expr *product = expr_argument(pool, ARGUMENT_PRODUCT, product_type(attention));
  Softmax softmax = softmax_create(w, &scores, &sums, plain_score_scale(attention));
  const Expr *score = softmax.scale
                          ? expr_convert(product, pool->f32)
                          : in_window(w, &score_window, attention->parts[PART_SCORE], AXIS_J, nullptr);

  Loop loop = loop_begin(w, tiles.first, tiles.end, softmax_start(&softmax));
  fill(w, &key, trip);
  fill(w, &value, trip);
  Factor slot = acquire(w, &key, trip);
  MlirValue s = multiply_tiles(w, scoring, AXIS_K, slot, held,
                               map_tiles(w, &scores, (Values){}, expr_like(product, 0)));
  release(w, slot);
  if (score != product)
    s = map_tiles(w, &scores, VALUES(s), rewrite_expr(&(Rewrite){.visit = contract}, score));
  MlirValue weights = softmax_step(&softmax, loop.carried, mask_edge(w, &step, &tiles, s), v->type);
  slot = acquire(w, &value, trip);
  loop.carried.at[SOFTMAX_WEIGHTED] = multiply_tiles(w, weighing, AXIS_J, slot, (Factor){.value = weights},
                                                     loop.carried.at[SOFTMAX_WEIGHTED]);
  release(w, slot);
  Values state = loop_end(w, loop, loop.carried);
  if (t.queries_in_lds)
    release(w, held);
  Values results = softmax_finish(&softmax, state);

  Window output = only(&tile, G | M | N);
  Layout merged = tile_layout(results.at[ARGUMENT_WEIGHTED]);
  write_tiles(w, &merged, results, writes_in_window(w, &output, attention->writes));
}
