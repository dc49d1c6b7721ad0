// Which tile a workgroup takes.
#include "transforms/blockwise/workgroup.h"

#include "dialect/blockwise.h"
#include "support/numbers.h"
#include "transforms/blockwise/dealing.h"
#include "transforms/gridwise/tiling.h"

enum { MAX_RUN_PER_DIE = 64 };
enum {
  MIN_ROUNDS_IF_SKIPPING = 32
}; // the last tiles may have no work, and all dies should have as many of those

const Index *named(const Expr *x, Range range) { return index_of_expr(x, range); }

const Index *tiles_along(const Workgroup *w, Axis axis, int64_t tile) {
  return size_ceil_div(w->live[axis], tile);
}

// The slowest digit needs no remainder, though only the size of the launch says so.
const Index *next_digit(Counting *counting, const Index *values) {
  const Index *above = index_div_by(counting->number, counting->weight);
  counting->weight = index_times(counting->weight, values);
  if (counting->weight != counting->all || !counting->all->count)
    return index_mod_by(above, values);
  Range range = {0, values->range.high - 1};
  return index_fits(above, 0, range.high) ? above : named(expr_index(above, pool_of(above)->i32), range);
}

// Workgroups go to the dies in turn. Runs of neighbouring tiles on one die share their operands in its cache.
const Index *begin_grid(Workgroup *w, const Index *workgroups, int waves) {
  Builder *b = here(&w->emitter);
  int64_t limit = workgroups->count ? INT32_MAX : UINT32_MAX / (waves * w->chip->wave_size);
  w->all = workgroups->range.high;
  w->grid = smaller(w->all - w->first, limit);
  w->workgroups = workgroups->count ? workgroups : index_constant(workgroups->pool, w->grid);
  w->waves = waves;
  const Index *id = index_variable(&w->pool->indices, VARIABLE_WORKGROUP, (Range){0, w->grid - 1});
  scope_bind(&w->emitter, VARIABLE_WORKGROUP, build_grid_id(b, "gpu.block_id", w->grid));
  int64_t rounds = expr_is_true(loaded_row_bound(&w->kernel)) ? 1 : MIN_ROUNDS_IF_SKIPPING;
  int64_t dies = w->chip->dies, run = smaller(MAX_RUN_PER_DIE, usual_value(w->workgroups) / dies / rounds),
          round = run * dies;
  if (run < 2)
    return index_plus(id, w->first);
  const Index *regrouped = index_add_scaled(
      index_add_scaled(index_digit(id, dies, run), index_mod(id, dies), run), index_div(id, round), round);
  const Index *in_rounds = index_scale(size_div(w->workgroups, index_constant(id->pool, round)), round);
  const Expr *number = expr_select(expr_below_size(id, in_rounds), expr_index(regrouped, w->pool->i32),
                                   expr_index(id, w->pool->i32));
  return index_plus(named(number, id->range), w->first);
}

static Counting begin_counting(Workgroup *w, const Tiling *t) {
  const Index *all =
      index_times(index_times(tiles_along(w, AXIS_M, t->m), tiles_along(w, AXIS_N, t->n)), w->live[AXIS_G]);
  return (Counting){
      .number = begin_grid(w, all, (int)tiling_waves(t)), .weight = index_constant(all->pool, 1), .all = all};
}

static const Index *named_below(const Expr *x, const Index *end) {
  return named(x, (Range){0, end->range.high - 1});
}

typedef struct {
  const Index *row, *column;
} TilePlace;

// Goes down `raster` rows of tiles, and then across, so that workgroups that run together share rows and
// columns. With 3 rows, 3 columns and 2 together, the tiles are numbered
//
//   0 2 4
//   1 3 5
//   6 7 8
static TilePlace place_in_raster(const Index *tile, const Index *rows, const Index *columns, int64_t raster) {
  ExprPool *pool = pool_of(tile);
  raster = smaller(raster, rows->range.high);
  const Index *rastered = index_scale(size_div(rows, index_constant(rows->pool, raster)), raster);
  Range rests = {1, larger(raster - 1, 1)};
  const Index *rest = size_named(size_clamped(index_subtract(rows, rastered), rests), rests);
  const Index *in_rest = index_subtract(tile, index_times(rastered, columns));
  const Expr *in_raster = raster > 1 ? expr_below(in_rest, 0) : expr_bool(pool, true);
  const Index *row_in_raster =
      index_add_scaled(index_mod(tile, raster), index_div_by(tile, index_scale(columns, raster)), raster);
  const Expr *row = expr_select(in_raster, expr_index(row_in_raster, pool->i32),
                                expr_index(index_add(index_mod_by(in_rest, rest), rastered), pool->i32));
  const Expr *column =
      expr_select(in_raster, expr_index(index_mod_by(index_div(tile, raster), columns), pool->i32),
                  expr_index(index_div_by(in_rest, rest), pool->i32));
  return (TilePlace){named_below(row, rows), named_below(column, columns)};
}

// A large group of a grouped product has several batches, which are neighbours and share their weights. So
// those count as the rows.
static bool batches_share_weights(const Workgroup *w, const Tiling *t) {
  enum { MIN_ROWS = 128 }; // shorter ones are chosen so that most groups need only one
  int64_t rows = w->kernel.extents.of[AXIS_M];
  return MIN_ROWS <= rows && rows <= t->m && !expr_is_true(loaded_row_bound(&w->kernel));
}

static Window place_in_matrix(Workgroup *w, const Tiling *t) {
  const Index *rows = tiles_along(w, AXIS_M, t->m), *columns = tiles_along(w, AXIS_N, t->n),
              *batches = w->live[AXIS_G];
  Counting counting = begin_counting(w, t);
  const Index *batch;
  TilePlace place;
  if (batches_share_weights(w, t)) {
    place = place_in_raster(counting.number, batches, columns, t->raster);
    batch = place.row;
    place.row = index_constant(rows->pool, 0);
  } else {
    const Index *tile = next_digit(&counting, index_times(rows, columns));
    batch = named_below(expr_index(next_digit(&counting, batches), w->pool->i32), batches);
    place = place_in_raster(tile, rows, columns, t->raster);
  }
  Window window = window_along((Window){}, AXIS_G, batch, 1);
  return window_along(window_along(window, AXIS_M, place.row, t->m), AXIS_N, place.column, t->n);
}

// Where workgroups start as units fall free, enough heads go together for two rounds of a die. The units that
// began with the least work then take the most in the second.
static int64_t heads_together(const Workgroup *w, const Tiling *t, const Index *rows, const Index *columns) {
  const Index *batches = w->live[AXIS_G];
  bool is_causal = w->kernel.regions[REGION_LAST_KEY]->uses & USES(AXIS_M);
  if (!is_causal)
    return 1;
  bool workgroups_stay = w->chip->producer_waves && chip_mma_form(w->chip, t->mma_size)->longest;
  if (workgroups_stay)
    return heads_for_even_deal(w->chip->compute_units, batches, rows, usual_value(columns));
  int64_t heads = larger(1, MAX_RUN_PER_DIE / usual_value(index_times(rows, columns)));
  while (index_alignment(batches) % heads)
    heads--;
  return heads;
}

// The query tiles of a head are neighbours, so that they share K and V in a cache. Under a causal mask the
// last has the most work, so it starts first, and a few heads go together.
static Window place_by_heads(Workgroup *w, const Tiling *t) {
  const Index *rows = tiles_along(w, AXIS_M, t->m), *columns = tiles_along(w, AXIS_N, t->n),
              *batches = w->live[AXIS_G];
  int64_t heads = heads_together(w, t, rows, columns);
  Counting counting = begin_counting(w, t);
  const Index *column = next_digit(&counting, columns),
              *head = next_digit(&counting, index_constant(rows->pool, heads));
  const Index *row = room_below(next_digit(&counting, rows), rows);
  const Index *batch = index_add_scaled(head, next_digit(&counting, index_div(batches, heads)), heads);
  MlirType i32 = w->pool->i32;
  Window window = window_along((Window){}, AXIS_G, named_below(expr_index(batch, i32), batches), 1);
  window = window_along(window, AXIS_M, named_below(expr_index(row, i32), rows), t->m);
  return window_along(window, AXIS_N, named_below(expr_index(column, i32), columns), t->n);
}

Window place_tile(Workgroup *w, const Tiling *t) {
  return is_chain(&w->kernel) ? place_by_heads(w, t) : place_in_matrix(w, t);
}
