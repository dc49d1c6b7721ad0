#include "transforms/blockwise/rows.h"

#include "dialect/blockwise.h"
#include "dialect/rock.h"
#include "scalar/serial.h"
#include "support/numbers.h"

// Hands what is already computed to a region as its arguments, after those that `tiles` has.
typedef struct {
  const Rows *rows;
  Values tiles;
  Rewrite rewrite;
  Table seen;
} Handover;

static Handover handover(const Rows *r, Values tiles) {
  Arena *arena = r->w->pool->arena;
  return (Handover){
      .rows = r, .tiles = tiles, .rewrite = {.done = {.arena = arena}}, .seen = {.arena = arena}};
}

static void hand_over(Handover *h, const Expr *x);

static void hand_over_index(Handover *h, const Index *index) {
  for (int i = 0; i < index->count; i++) {
    const Term *term = index->summands[i].term;
    if (term->operand)
      hand_over_index(h, term->operand);
    else if (term->symbol)
      hand_over(h, term->symbol);
  }
}

static void hand_over(Handover *h, const Expr *x) {
  if (table_get(&h->seen, x))
    return;
  table_put(&h->seen, x, x);
  MlirValue tile = {table_get(&h->rows->tiles, x)};
  if (tile.ptr) {
    table_put(&h->rewrite.done, x, expr_convert(tile_element(h->rows->w, h->tiles.count, tile), x->type));
    PUSH(x->pool->arena, h->tiles, tile);
    return;
  }
  if (x->index)
    hand_over_index(h, x->index);
  for (int i = 0; i < opcodes[x->opcode].arity; i++)
    hand_over(h, x->operands[i]);
}

static const Expr *from_tiles(const Rows *r, const Expr *x, Values *tiles) {
  Handover h = handover(r, *tiles);
  hand_over(&h, x);
  *tiles = h.tiles;
  return rewrite_expr(&h.rewrite, x);
}

static const Index *steps_of(const Rows *r) {
  return tiles_along(r->w, AXIS_K, layout_extent(&r->layout, AXIS_K));
}

// The window of the current step.
static Window sweep_window(const Rows *r) {
  const Index *first = index_constant(&r->w->pool->indices, 0);
  return window_along(r->rows, AXIS_K, trip_variable(first, steps_of(r)), layout_extent(&r->layout, AXIS_K));
}

// One sweep serves all the reductions that do not need each other.
static void reduce_together(Rows *r, Exprs reductions) {
  Workgroup *w = r->w;
  Arena *arena = w->pool->arena;
  Exprs identities = {};
  Values starts = {};
  for (int i = 0; i < reductions.count; i++) {
    const Expr *x = reductions.at[i];
    PUSH(arena, identities,
         reduction_identity(w->pool, (Opcode)x->integer, in_whole_words(w->pool, x->type)));
    PUSH(arena, starts, map_tiles(w, &r->layout, (Values){}, identities.at[i]));
  }
  Window window = sweep_window(r);
  Loop loop = repeat_begin(w, steps_of(r), starts);
  Handover h = handover(r, (Values){});
  for (int i = 0; i < reductions.count; i++)
    PUSH(arena, h.tiles, loop.carried.at[i]);
  for (int i = 0; i < reductions.count; i++)
    hand_over(&h, reductions.at[i]->operands[0]);
  Region step = {};
  for (int i = 0; i < reductions.count; i++) {
    const Expr *identity = identities.at[i];
    const Expr *term = expr_convert(rewrite_expr(&h.rewrite, reductions.at[i]->operands[0]), identity->type);
    PUSH(arena, step.yields,
         expr_combined((Opcode)reductions.at[i]->integer, tile_element(w, i, h.tiles.at[i]),
                       in_window(w, &window, term, AXIS_K, identity)));
  }
  Values sums = loop_end(w, loop, results_of(arena, build_tile_map(&w->emitter, &r->layout, h.tiles, step)));
  for (int i = 0; i < reductions.count; i++)
    table_put(&r->tiles, reductions.at[i],
              reduce_tile(w, sums.at[i], (Opcode)reductions.at[i]->integer, &r->per_row).ptr);
}

// Those that are part of an index are left out, and so are those that need a reduction.
static Exprs reads_along_rows(Writes writes, const Nodes *nodes) {
  Nodes in_indices = {};
  for (int i = 0; i < writes.count; i++) {
    nodes_add_index(&in_indices, writes.at[i].index);
    nodes_add(&in_indices, writes.at[i].guard);
  }
  for (int i = 0; i < nodes->nodes.count; i++)
    if (nodes->nodes.at[i]->index)
      nodes_add_index(&in_indices, nodes->nodes.at[i]->index);
  Exprs all = nodes_with(nodes, EXPR_READ), reads = {};
  for (const Expr *const *read = all.at; read < all.at + all.count; read++) {
    Nodes within = {};
    nodes_add(&within, *read);
    bool is_along_row = (*read)->uses & USES(AXIS_K) && !is_serial_term(*read);
    if (is_along_row && !table_get(&in_indices.seen, *read) && !nodes_of_rows(&within).count)
      PUSH((*read)->pool->arena, reads, *read);
  }
  return reads;
}

// Rows that are held whole are read once, with all their loads in flight together.
static void load_rows(Rows *r, const Nodes *nodes, bool reduces) {
  Workgroup *w = r->w;
  Window window = sweep_window(r);
  Exprs reads = reads_along_rows(w->kernel.writes, nodes), crosswise = {};
  for (int i = 0; i < reads.count; i++) {
    const Expr *element = in_window(w, &window, reads.at[i], AXIS_K, nullptr);
    Layout layout = r->layout;
    if (find_crosswise_layout(w, &r->layout, element, &layout))
      PUSH(w->pool->arena, crosswise, reads.at[i]);
    else if (!reduces)
      continue;
    table_put(&r->tiles, reads.at[i], map_tiles(w, &layout, (Values){}, element).ptr);
  }
  for (int i = 0; i < crosswise.count; i++)
    table_put(&r->tiles, crosswise.at[i],
              convert_tile(w, (MlirValue){table_get(&r->tiles, crosswise.at[i])}, &r->layout).ptr);
}

static MlirValue padded_rows_of(const Rows *r, const Expr *x, const Expr *padding) {
  Values tiles = {};
  Window window = sweep_window(r);
  x = from_tiles(r, x, &tiles);
  return map_tiles(r->w, &r->layout, tiles, in_window(r->w, &window, x, AXIS_K, padding));
}

static void put_in_order(Rows *r, const Expr *x) {
  ExprPool *pool = x->pool;
  bool sorts = x->opcode == EXPR_SORTED;
  MlirValue tile = padded_rows_of(r, x->operands[0], reduction_identity(pool, (Opcode)x->integer, x->type));
  MlirAttribute combiner =
      sorts ? (MlirAttribute){} : string_attribute(pool->context, opcodes[x->integer].name);
  tile = BUILD(here(&r->w->emitter), sorts ? &rock_blockwise_sort_op : &rock_blockwise_scan_op,
               .groups = {VALUES(tile)}, .type = type_of(tile), .attributes = {{"combiner", combiner}});
  table_put(&r->tiles, x, tile.ptr);
}

Rows reduce_rows(Workgroup *w, const Layout *layout, const Window *rows, const Nodes *nodes) {
  Rows r = {.w = w,
            .layout = *layout,
            .per_row = layout_reduced(layout, AXIS_K, AXIS_COPY, AXIS_COPY),
            .rows = *rows,
            .tiles = {.arena = w->pool->arena}};
  Exprs sweeps = nodes_of_rows(nodes);
  if (steps_of(&r)->range.high == 1)
    load_rows(&r, nodes, sweeps.count);
  int *depths = reduction_depths(w->pool->arena, sweeps);
  for (int depth = 0, done = 0; done < sweeps.count; depth++) {
    Exprs reductions = {};
    for (int i = 0; i < sweeps.count; i++) {
      done += depths[i] == depth;
      if (depths[i] == depth && sweeps.at[i]->opcode == EXPR_REDUCTION)
        PUSH(w->pool->arena, reductions, sweeps.at[i]);
      else if (depths[i] == depth)
        put_in_order(&r, sweeps.at[i]);
    }
    if (reductions.count)
      reduce_together(&r, reductions);
  }
  return r;
}

MlirValue whole_rows_of(const Rows *r, const Expr *x) { return padded_rows_of(r, x, expr_like(x, 0)); }

static void write_rows(const Rows *r, bool along_rows) {
  Workgroup *w = r->w;
  Writes writes = {};
  Handover h = handover(r, (Values){});
  for (const Write *write = w->kernel.writes.at; write < w->kernel.writes.at + w->kernel.writes.count;
       write++) {
    if ((bool)(write_uses(write) & USES(AXIS_K)) != along_rows)
      continue;
    hand_over(&h, write->value);
    hand_over(&h, write->guard);
    hand_over_index(&h, write->index);
    PUSH(w->pool->arena, writes, rewrite_write(&h.rewrite, *write));
  }
  if (!writes.count)
    return;
  Window window = along_rows ? sweep_window(r) : r->rows;
  Loop loop = repeat_begin(w, along_rows ? steps_of(r) : index_constant(&w->pool->indices, 1), (Values){});
  writes = writes_in_window(w, &window, writes);
  if (along_rows)
    write_either_way(w, &r->layout, h.tiles, writes);
  else
    write_tiles(w, &r->per_row, h.tiles, writes);
  loop_end(w, loop, (Values){});
}

void run_rows(Workgroup *w, const Window *rows) {
  Layout layout = layout_of(w->kernel.tiling);
  Nodes nodes = {};
  for (int i = 0; i < w->kernel.writes.count; i++)
    nodes_add_write(&nodes, &w->kernel.writes.at[i]);
  Rows reduced = reduce_rows(w, &layout, rows, &nodes);
  write_rows(&reduced, false);
  write_rows(&reduced, true);
}

Window lower_rows(Workgroup *w) {
  Layout layout = layout_of(w->kernel.tiling);
  int64_t tile = layout_extent(&layout, AXIS_M);
  const Index *tiles = tiles_along(w, AXIS_M, tile), *all = index_times(tiles, w->live[AXIS_G]);
  Counting counting = {.number = begin_grid(w, all, digits_size(&layout.waves)),
                       .weight = index_constant(all->pool, 1),
                       .all = all};
  await_launches(w);
  Window rows = window_along((Window){}, AXIS_M, next_digit(&counting, tiles), tile);
  if (w->kernel.extents.of[AXIS_G] > 1)
    rows = window_along(rows, AXIS_G, next_digit(&counting, w->live[AXIS_G]), 1);
  run_rows(w, &rows);
  return rows;
}
