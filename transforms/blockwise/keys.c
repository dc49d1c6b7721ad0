#include "transforms/blockwise/keys.h"

// The least or greatest of a bound over the tile's queries: by its form if that shows it, else by reducing
// it.
static const Index *over_queries(Workgroup *w, const Window *tile, const Layout *scores, RegionName bound,
                                 Opcode side) {
  const Expr *x = w->kernel.regions[bound];
  // An empty band may start one past the keys, or end one before them.
  int64_t count = w->kernel.extents.of[AXIS_J];
  Range keys = bound == REGION_FIRST_KEY ? (Range){0, count} : (Range){-1, count - 1};
  const Index *top = index_scale(tile->tile_number[AXIS_M], tile->tile[AXIS_M]);
  const Expr *bottom = expr_index(index_plus(top, tile->tile[AXIS_M] - 1), w->pool->i32);
  const Index *ends[] = {top, index_clamped(bottom, (Range){0, w->kernel.extents.of[AXIS_M] - 1})};
  const Expr *extreme = expr_bound(x, AXIS_M, ends, side);
  if (extreme)
    return index_clamped(expr_substitute(extreme, AXIS_G, tile->tile_number[AXIS_G]), keys);
  Window queries = window_only(tile, USES(AXIS_G) | USES(AXIS_M));
  Layout rows = layout_reduced(scores, AXIS_J, AXIS_COPY, AXIS_COPY),
         one = layout_reduced(&rows, AXIS_M, AXIS_COPY, AXIS_COPY);
  MlirValue each = map_tiles(w, &rows, (Values){},
                             in_window(w, &queries, x, AXIS_M, reduction_identity(w->pool, side, x->type)));
  return index_clamped(scalar_of_tile(w, reduce_tile(w, each, side, &one)), keys);
}

// The last key that any query sees, if sizes alone decide that. Else null.
static const Index *last_key_by_sizes(const Workgroup *w) {
  const Index *ends[] = {index_constant(&w->pool->indices, 0), index_plus(w->live[AXIS_M], -1)};
  const Expr *last = expr_bound(w->kernel.regions[REGION_LAST_KEY], AXIS_M, ends, EXPR_MAXIMUM);
  bool is_sized = last && last->opcode == EXPR_INDEX && is_size(last->index);
  return is_sized && index_fits(last->index, 0, w->kernel.extents.of[AXIS_J] - 1) ? last->index : nullptr;
}

KeyTiles key_tiles(Workgroup *w, const Window *tile, const Layout *scores, int64_t step) {
  KeyTiles tiles = {.last_live_key = over_queries(w, tile, scores, REGION_LAST_KEY, EXPR_MAXIMUM)};
  tiles.end = index_div(index_plus(tiles.last_live_key, step), step);
  tiles.end_whole =
      index_div(index_plus(over_queries(w, tile, scores, REGION_LAST_KEY, EXPR_MINIMUM), 1), step);
  tiles.first = index_div(over_queries(w, tile, scores, REGION_FIRST_KEY, EXPR_MINIMUM), step);
  tiles.first_whole =
      index_div(index_plus(over_queries(w, tile, scores, REGION_FIRST_KEY, EXPR_MAXIMUM), step - 1), step);
  // Keys that some query of the batch sees hold real numbers, so where all are seen the loads need no guard.
  const Expr *last = w->kernel.regions[REGION_LAST_KEY];
  const Index *last_query = index_constant(&w->pool->indices, w->kernel.extents.of[AXIS_M] - 1);
  const Index *by_sizes = last_key_by_sizes(w);
  if (by_sizes) {
    tiles.last_live_key = by_sizes;
    w->live[AXIS_J] = index_plus(by_sizes, 1);
  } else if (!w->live[AXIS_M]->count &&
             expr_range(expr_substitute(last, AXIS_M, last_query)).low >= w->kernel.extents.of[AXIS_J] - 1) {
    tiles.last_live_key = index_constant(&w->pool->indices, w->kernel.extents.of[AXIS_J] - 1);
  }
  return tiles;
}

static const Expr *if_live(const Expr *live, const Expr *x) { return expr_select(live, x, expr_like(x, 0)); }

const Expr *of_live_keys(Workgroup *w, const KeyTiles *tiles, const Expr *element, Codes *codes) {
  const Expr *live = expr_nonnegative(index_subtract(tiles->last_live_key, kernel_axis(&w->kernel, AXIS_J)));
  if (!codes)
    return if_live(live, element);
  Rewrite guarded = {.done = {.arena = w->pool->arena}};
  for (int i = 0; i < codes->word_count; i++) {
    const Expr *word = codes->words[i];
    codes->words[i] = expr_read(word->value, word->index, expr_and(word->operands[0], live));
    table_put(&guarded.done, word, codes->words[i]);
  }
  element = rewrite_expr(&guarded, element);
  return is_zero_with_words(element, codes) ? element : if_live(live, element);
}

MlirValue mask_edge(Workgroup *w, const Window *step, const KeyTiles *tiles, MlirValue scores,
                    double outside) {
  const Index *trip = step->tile_number[AXIS_J], *key = window_coordinate(step, AXIS_J);
  const Expr *early = expr_below(index_subtract(trip, tiles->first_whole), 0),
             *late = expr_nonnegative(index_subtract(trip, tiles->end_whole));
  const Expr *is_edge = expr_binary(EXPR_OR, early, late), *kept = expr_bool(w->pool, true);
  if (expr_is(is_edge, 0))
    return scores;
  Window queries = window_only(step, USES(AXIS_G) | USES(AXIS_M));
  for (RegionName bound = REGION_FIRST_KEY; bound <= REGION_LAST_KEY; bound++) {
    const Expr *x = in_window(w, &queries, w->kernel.regions[bound], AXIS_M, nullptr);
    const Index *beyond = index_subtract(key, index_clamped(x, (Range){INT32_MIN / 2, INT32_MAX / 2}));
    kept = expr_and(kept, expr_nonnegative(index_scale(beyond, bound == REGION_FIRST_KEY ? 1 : -1)));
  }
  Layout layout = tile_layout(scores);
  MlirOperation update = update_begin(w, emit_expr(&w->emitter, is_edge), VALUES(scores));
  const Expr *score = tile_element(w, 0, scores);
  return update_end(w, update,
                    VALUES(map_tiles(w, &layout, VALUES(scores),
                                     expr_select(kept, score, expr_like(score, outside)))))
      .at[0];
}
