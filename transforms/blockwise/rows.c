// A map or a reduction, for one workgroup: a sweep along the rows for each reduction, and one for the writes.
#include "transforms/blockwise/workgroup.h"

#include "support/numbers.h"

typedef struct {
  Workgroup *w;
  Layout layout, per_row;
  Window rows;
  Table tiles; // by reduction
} Rows;

// Hands the finished reductions in `nodes` to a region as its arguments, after those that `tiles` has.
static Rewrite with_reductions(const Rows *r, Exprs reductions, Values *tiles) {
  Rewrite rewrite = {.done = {.arena = r->w->pool->arena}};
  for (int i = 0; i < reductions.count; i++) {
    MlirValue tile = {table_get(&r->tiles, reductions.at[i])};
    table_put(&rewrite.done, reductions.at[i],
              expr_convert(tile_element(r->w, tiles->count, tile), reductions.at[i]->type));
    PUSH(r->w->pool->arena, *tiles, tile);
  }
  return rewrite;
}

static Loop begin_sweep(const Rows *r, Values carried, Window *out_window) {
  int64_t step = layout_extent(&r->layout, AXIS_K);
  const Index *first = index_constant(&r->w->pool->indices, 0),
              *end = index_plus(first, ceil_div(r->w->kernel.extents.of[AXIS_K], step));
  *out_window = window_along(r->rows, AXIS_K, trip_variable(first, end), step);
  return loop_begin(r->w, first, end, carried);
}

// Lanes trade whole words.
static MlirType in_whole_words(const ExprPool *pool, MlirType type) {
  if (type_is_float(type))
    return type_bits(type) < 32 ? pool->f32 : type;
  return type_bits(type) <= 32 ? pool->i32 : pool->i64;
}

static MlirValue reduce_rows(const Rows *r, const Expr *reduction) {
  Workgroup *w = r->w;
  Opcode combiner = (Opcode)reduction->integer;
  MlirType type = in_whole_words(w->pool, reduction->type);
  const Expr *identity = reduction_identity(w->pool, combiner, type);
  Window window;
  Loop loop = begin_sweep(r, VALUES(map_tiles(w, &r->layout, (Values){}, identity)), &window);
  Values tiles = loop.carried;
  Rewrite earlier = with_reductions(r, expr_find_all(reduction->operands[0], EXPR_REDUCTION), &tiles);
  const Expr *term = in_window(w, &window, expr_convert(rewrite_expr(&earlier, reduction->operands[0]), type),
                               AXIS_K, identity);
  MlirValue sums = map_tiles(w, &r->layout, tiles,
                             expr_contracted(expr_binary(combiner, tile_element(w, 0, tiles.at[0]), term)));
  return reduce_tile(w, loop_end(w, loop, VALUES(sums)).at[0], combiner, &r->per_row);
}

static void write_rows(const Rows *r, bool whole_rows) {
  Workgroup *w = r->w;
  Writes writes = {};
  Nodes nodes = {};
  for (const Write *write = w->kernel.writes.at; write < w->kernel.writes.at + w->kernel.writes.count;
       write++)
    if ((bool)(write_uses(write) & USES(AXIS_K)) == whole_rows) {
      PUSH(w->pool->arena, writes, *write);
      nodes_add_write(&nodes, write);
    }
  if (!writes.count)
    return;
  Values tiles = {};
  Rewrite finished = with_reductions(r, nodes_with(&nodes, EXPR_REDUCTION), &tiles);
  for (int i = 0; i < writes.count; i++)
    writes.at[i] = rewrite_write(&finished, writes.at[i]);
  Window window = r->rows;
  Loop loop = whole_rows ? begin_sweep(r, (Values){}, &window) : (Loop){};
  write_tiles(w, whole_rows ? &r->layout : &r->per_row, tiles, writes_in_window(w, &window, writes));
  if (whole_rows)
    loop_end(w, loop, (Values){});
}

void lower_rows(Workgroup *w) {
  Rows r = {w, layout_of(w->kernel.tiling), .tiles = {.arena = w->pool->arena}};
  r.per_row = layout_reduced(&r.layout, AXIS_K, AXIS_COPY, AXIS_COPY);
  int64_t tile = layout_extent(&r.layout, AXIS_M);
  r.rows = window_along(
      (Window){}, AXIS_M,
      begin_grid(w, ceil_div(w->kernel.extents.of[AXIS_M], tile), digits_size(&r.layout.waves)), tile);
  Exprs reductions = kernel_nodes(&w->kernel, EXPR_REDUCTION);
  for (int i = 0; i < reductions.count; i++)
    table_put(&r.tiles, reductions.at[i], reduce_rows(&r, reductions.at[i]).ptr);
  write_rows(&r, false);
  write_rows(&r, true);
}
