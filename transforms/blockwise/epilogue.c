// What follows a kernel's loop. It has no products left to hide its loads behind, so they had better be few
// and early.
#include "transforms/blockwise/rows.h"

#include "scalar/serial.h"
#include "transforms/gridwise/tiling.h"

enum { MAX_EARLY_REGISTERS = 32, LOOP_REGISTERS = 36, TILE_AXES = USES(AXIS_M) | USES(AXIS_N) };

// Those that give an element of a value, and need none of the sums.
static Exprs independent_reads(Writes writes) {
  Nodes values = {}, places = {};
  for (int i = 0; i < writes.count; i++) {
    nodes_add(&values, writes.at[i].value);
    nodes_add(&places, writes.at[i].guard);
    nodes_add_index(&places, writes.at[i].index);
  }
  for (int i = 0; i < values.nodes.count; i++)
    if (values.nodes.at[i]->index)
      nodes_add_index(&places, values.nodes.at[i]->index);
  Exprs all = nodes_with(&values, EXPR_READ), reads = {};
  for (const Expr *const *read = all.at; read < all.at + all.count; read++)
    if (!((*read)->uses & USES(VARIABLE_LOCAL)) && !is_serial_term(*read) && !table_get(&places.seen, *read))
      PUSH((*read)->pool->arena, reads, *read);
  return reads;
}

// Such as a position in a cache. All lanes share them.
static void load_places(Workgroup *w, Writes writes) {
  Nodes places = {};
  for (int i = 0; i < writes.count; i++)
    nodes_add_index(&places, writes.at[i].index);
  Exprs reads = nodes_with(&places, EXPR_READ);
  for (int i = 0; i < reads.count; i++)
    if (!(reads.at[i]->uses & ~USES(VARIABLE_WORKGROUP)))
      emit_expr(&w->emitter, reads.at[i]);
}

// Such as a residual. A bias has far fewer elements, and finds them in the cache.
static Exprs reads_of_whole_tiles(Exprs reads) {
  Exprs whole = {};
  for (int i = 0; i < reads.count; i++)
    if ((reads.at[i]->index->uses & TILE_AXES) == TILE_AXES)
      PUSH(reads.at[i]->pool->arena, whole, reads.at[i]);
  return whole;
}

// A loop whose instructions read their operands from LDS needs few registers besides its sums.
static bool has_room_for(const Workgroup *w, const Layout *layout, Exprs reads) {
  Tiling t = tiling_of(w->kernel.tiling);
  int64_t sums = digits_size(&layout->registers),
          needed = LOOP_REGISTERS + (sums * w->kernel.extents.of[AXIS_S]);
  for (int i = 0; i < reads.count; i++)
    needed += sums * type_bytes(reads.at[i]->type) / 4;
  const Mma *mma = best_mma(w->chip, w->kernel.regions[REGION_A], w->kernel.regions[REGION_B], t.mma_size, 0);
  return mma_is_for_group(mma) && !mma_sums_coarsely(mma) && needed <= consumer_registers(w->chip, w->waves);
}

Epilogue begin_epilogue(Workgroup *w, const Layout *layout, Writes writes) {
  Epilogue epilogue = {.layout = *layout, .writes = writes};
  if (is_chain(&w->kernel))
    return epilogue;
  Exprs reads = independent_reads(writes);
  if ((reads.count + 1) * digits_size(&layout->registers) > MAX_EARLY_REGISTERS) {
    // The stores would trade anyway. If the sums do so instead, the loads are wide too.
    reads = reads_of_whole_tiles(reads);
    epilogue.trades = reads.count && !sums_an_operand(&w->kernel) ? trades_for(w, *layout, reads.at[0]) : 0;
    for (int i = 0; i < epilogue.trades; i++) {
      Layout shorter = epilogue.layout;
      layout_with_longer_runs(&shorter, &epilogue.layout);
    }
    layout = &epilogue.layout;
    if (!has_room_for(w, layout, reads))
      return epilogue;
  }
  load_places(w, writes);
  epilogue.reads = reads;
  for (int i = 0; i < reads.count; i++)
    PUSH(w->pool->arena, epilogue.loaded, map_tiles(w, layout, (Values){}, reads.at[i]));
  return epilogue;
}

void end_epilogue(Workgroup *w, const Epilogue *epilogue, Values results) {
  Arena *arena = w->pool->arena;
  Values tiles = {};
  for (int i = 0; i < results.count; i++) {
    PUSH(arena, tiles, results.at[i]);
    for (int trade = 0; trade < epilogue->trades; trade++)
      tiles.at[i] = trade_runs(w, tiles.at[i]);
  }
  Rewrite from_tiles = {.done = {.arena = arena}};
  for (int i = 0; i < epilogue->reads.count; i++) {
    table_put(&from_tiles.done, epilogue->reads.at[i], tile_element(w, tiles.count, epilogue->loaded.at[i]));
    PUSH(arena, tiles, epilogue->loaded.at[i]);
  }
  Writes writes = {};
  for (int i = 0; i < epilogue->writes.count; i++)
    PUSH(arena, writes, rewrite_write(&from_tiles, epilogue->writes.at[i]));
  write_either_way(w, &epilogue->layout, tiles, writes);
}
