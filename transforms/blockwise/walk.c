// A product whose epilogue reduces. One workgroup takes all the tiles of its rows in turn, and keeps their
// totals in registers, so nothing is stored and no workgroup waits for another.
//
// For y = x W, and softmax(y) along n:
//
//   for each tile along n:  y's tile;  top = max(top, y)
//   for each tile along n:  y's tile;  sum += exp(y - top)
//   for each tile along n:  y's tile;  write exp(y - top) / sum
//
// As in a row kernel, one walk serves all the reductions that do not need each other. A single tile is
// computed only once.
#include "transforms/blockwise/rows.h"

#include "dialect/blockwise.h"
#include "transforms/gridwise/tiling.h"

typedef struct {
  Workgroup *w;
  Tiling tiling;
  Layout layout, per_row;
  Window rows;
  const Index *count; // of tiles
  Exprs finished;     // the reductions so far
  Values totals;      // and their tiles
  Values sums;        // of the current tile
} Walk;

static bool is_reduced(const Walk *walk, Axis axis) { return walk->w->kernel.reduced & USES(axis); }
static int64_t side_along(const Walk *walk, Axis axis) {
  return axis == AXIS_M ? walk->tiling.m : walk->tiling.n;
}

static Walk begin_walks(Workgroup *w) {
  Walk walk = {.w = w, .tiling = tiling_of(w->kernel.tiling), .layout = layout_of_sums(w)};
  const Index *one = index_constant(&w->pool->indices, 1);
  const Index *const live[] = {[AXIS_M] = w->live[AXIS_M], [AXIS_N] = w->live[AXIS_N]};
  walk.per_row = walk.layout;
  walk.count = one;
  for (Axis axis = AXIS_M; axis <= AXIS_N; axis++)
    if (is_reduced(&walk, axis)) {
      walk.per_row = layout_reduced(&walk.per_row, axis, AXIS_COPY, AXIS_COPY);
      walk.count = index_times(walk.count, tiles_along(w, axis, side_along(&walk, axis)));
      w->live[axis] = one; // while the grid is laid out
    }
  Window first = place_tile(w, &walk.tiling);
  walk.rows = window_only(&first, KERNEL_OUTPUT_AXES & ~w->kernel.reduced);
  w->live[AXIS_M] = live[AXIS_M];
  w->live[AXIS_N] = live[AXIS_N];
  return walk;
}

static Window current_tile(const Walk *walk) {
  const Index *number =
      index_variable(walk->count->pool, VARIABLE_TILE, (Range){0, walk->count->range.high - 1});
  Counting counting = {.number = number, .weight = index_constant(number->pool, 1), .all = walk->count};
  Window tile = walk->rows;
  for (int axis = AXIS_N; axis >= AXIS_M; axis--)
    if (is_reduced(walk, axis)) {
      int64_t side = side_along(walk, axis);
      tile = window_along(tile, axis, next_digit(&counting, tiles_along(walk->w, axis, side)), side);
    }
  return tile;
}

// Opens the loop, and computes the current tile in it with these writes.
static Loop enter_tile(Walk *walk, Values carried, Writes writes) {
  Workgroup *w = walk->w;
  Loop loop = walk_begin(w, walk->count, carried);
  if (loop.op.ptr || !walk->sums.count) {
    Window tile = current_tile(walk);
    w->lds_bytes = w->padding_bytes = 0;
    walk->sums = multiply_tile(w, &tile, writes);
  }
  return loop;
}

static Values leave_tile(Walk *walk, Loop loop, Values carried) {
  if (loop.op.ptr) // the next tile's fills overwrite what slower waves may still read
    build_barrier(here(&walk->w->emitter), 0);
  return loop_end(walk->w, loop, carried);
}

// Hands the finished reductions to a region as its arguments, after `tiles`.
static Rewrite with_totals(const Walk *walk, Values tiles, Values *out_all) {
  Arena *arena = walk->w->pool->arena;
  Rewrite rewrite = {.done = {.arena = arena}};
  *out_all = (Values){};
  for (int i = 0; i < tiles.count; i++)
    PUSH(arena, *out_all, tiles.at[i]);
  for (int i = 0; i < walk->finished.count; i++) {
    const Expr *x = walk->finished.at[i];
    table_put(&rewrite.done, x,
              expr_convert(tile_element(walk->w, out_all->count, walk->totals.at[i]), x->type));
    PUSH(arena, *out_all, walk->totals.at[i]);
  }
  return rewrite;
}

static const Expr *identity_of(const Expr *reduction) {
  return reduction_identity(reduction->pool, (Opcode)reduction->integer,
                            in_whole_words(reduction->pool, reduction->type));
}

static MlirValue add_tile(const Walk *walk, const Expr *reduction, MlirValue total) {
  Workgroup *w = walk->w;
  Window tile = current_tile(walk);
  const Expr *identity = identity_of(reduction), *is_inside = expr_bool(w->pool, true);
  for (Axis axis = AXIS_M; axis <= AXIS_N; axis++)
    if (is_reduced(walk, axis))
      is_inside = expr_and(is_inside, expr_below_size(window_coordinate(&tile, axis), w->live[axis]));
  Values tiles;
  Rewrite finished = with_totals(walk, walk->sums, &tiles);
  const Expr *term = expr_convert(rewrite_expr(&finished, reduction->operands[0]), identity->type);
  term = expr_select(is_inside, in_window(w, &tile, term, AXIS_M, nullptr), identity);
  Opcode combiner = (Opcode)reduction->integer;
  MlirValue part = reduce_tile(w, map_tiles(w, &walk->layout, tiles, term), combiner, &walk->per_row);
  return map_tiles(w, &walk->per_row, VALUES(total, part),
                   expr_binary(combiner, tile_element(w, 0, total), tile_element(w, 1, part)));
}

static void reduce_together(Walk *walk, Exprs reductions, Writes writes) {
  Arena *arena = walk->w->pool->arena;
  Values starts = {};
  for (int i = 0; i < reductions.count; i++)
    PUSH(arena, starts, map_tiles(walk->w, &walk->per_row, (Values){}, identity_of(reductions.at[i])));
  Loop loop = enter_tile(walk, starts, writes);
  for (int i = 0; i < reductions.count; i++)
    loop.carried.at[i] = add_tile(walk, reductions.at[i], loop.carried.at[i]);
  Values totals = leave_tile(walk, loop, loop.carried);
  for (int i = 0; i < reductions.count; i++) {
    PUSH(arena, walk->finished, reductions.at[i]);
    PUSH(arena, walk->totals, totals.at[i]);
  }
}

static Writes of_totals(const Walk *walk, Writes writes, Values first, Values *out_tiles) {
  Rewrite finished = with_totals(walk, first, out_tiles);
  Writes rewritten = {};
  for (int i = 0; i < writes.count; i++)
    PUSH(walk->w->pool->arena, rewritten, rewrite_write(&finished, writes.at[i]));
  return rewritten;
}

static void write_rows(const Walk *walk, Writes writes) {
  Values tiles;
  writes = of_totals(walk, writes, (Values){}, &tiles);
  write_tiles(walk->w, &walk->per_row, tiles, writes_in_window(walk->w, &walk->rows, writes));
}

static void write_elements(Walk *walk, Writes writes) {
  Loop loop = enter_tile(walk, (Values){}, (Writes){});
  Window tile = current_tile(walk);
  Values tiles;
  writes = of_totals(walk, writes, walk->sums, &tiles);
  write_tiles(walk->w, &walk->layout, tiles, writes_in_window(walk->w, &tile, writes));
  leave_tile(walk, loop, (Values){});
}

// Whether a write needs nothing of a tile but its reductions. Each stands as one of a constant, which uses no
// axis and does not fold.
static bool is_per_row(const Kernel *kernel, const Write *write, Exprs reductions) {
  Rewrite opaque = {.done = {.arena = kernel->pool->arena}};
  for (int i = 0; i < reductions.count; i++)
    table_put(&opaque.done, reductions.at[i], expr_reduction(EXPR_ADD, expr_like(reductions.at[i], 1)));
  Write rest = rewrite_write(&opaque, *write);
  return !(write_uses(&rest) & (kernel->reduced | USES(VARIABLE_LOCAL)));
}

Window walk_products(Workgroup *w) {
  Arena *arena = w->pool->arena;
  Walk walk = begin_walks(w);
  Nodes all = {};
  Writes plain = {}, of_rows = {}, of_elements = {};
  for (const Write *write = w->kernel.writes.at; write < w->kernel.writes.at + w->kernel.writes.count;
       write++) {
    Nodes own = {};
    nodes_add_write(&own, write);
    nodes_add_write(&all, write);
    Exprs reductions = nodes_with(&own, EXPR_REDUCTION);
    if (!reductions.count)
      PUSH(arena, plain, *write);
    else if (is_per_row(&w->kernel, write, reductions))
      PUSH(arena, of_rows, *write);
    else
      PUSH(arena, of_elements, *write);
  }
  Exprs reductions = nodes_with(&all, EXPR_REDUCTION);
  int *depths = reduction_depths(arena, reductions);
  for (int depth = 0; depth == 0 || walk.finished.count < reductions.count; depth++) {
    Exprs together = {};
    for (int i = 0; i < reductions.count; i++)
      if (depths[i] == depth)
        PUSH(arena, together, reductions.at[i]);
    reduce_together(&walk, together, depth == 0 ? plain : (Writes){});
  }
  if (of_rows.count)
    write_rows(&walk, of_rows);
  if (of_elements.count)
    write_elements(&walk, of_elements);
  return walk.rows;
}
