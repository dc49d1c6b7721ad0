// A GEMM of few rows computes all of its A once, as a row kernel would, and leaves it in LDS. So a norm needs
// no launch of its own, and the loop loads nothing but weights.
#include "transforms/blockwise/rows.h"

#include "dialect/blockwise.h"
#include "support/numbers.h"
#include "transforms/gridwise/tiling.h"

// Waves take rows of their own as far as there are any, since those that share one must meet to reduce it.
static Layout layout_of_rows(const Workgroup *w, int rows, int64_t depth, int element_bytes) {
  int run = GRANULE_BYTES / element_bytes, across = (int)gcd(rows, w->waves);
  int along = w->waves / across * w->chip->wave_size;
  Digits registers = {}, threads = {};
  digits_push(&registers, run, AXIS_K, 1);
  digits_push(&registers, (int)ceil_div(depth, run * along), AXIS_K, run * along);
  digits_push(&registers, rows / across, AXIS_M, across);
  digits_push(&threads, along, AXIS_K, run);
  digits_push(&threads, across, AXIS_M, 1);
  return layout_of_threads(&registers, &threads, w->chip->wave_size);
}

OperandRing hold_rows(Workgroup *w, const Window *tile, const Layout *wanted, const Mma *mma) {
  Tiling t = tiling_of(w->kernel.tiling);
  const Expr *a = w->kernel.regions[REGION_A];
  int rows = (int)held_rows(&w->kernel, &t);
  int64_t slots = ceil_div(w->kernel.extents.of[AXIS_K], t.k);
  Operand operand = {.name = "A",
                     .elements = {&a, 1},
                     .side = AXIS_M,
                     .depth = AXIS_K,
                     .wanted = *wanted,
                     .mma = mma,
                     .held_rows = rows};
  OperandRing ring = ring_for(w, operand, slots);

  Layout layout = layout_of_rows(w, rows, slots * t.k, type_bytes(a->type));
  Window window = window_along(window_only(tile, USES(AXIS_G)), AXIS_M, tile->tile_number[AXIS_M], rows);
  Nodes nodes = {};
  nodes_add(&nodes, a);
  Rows reduced = reduce_rows(w, &layout, &window, &nodes);
  build_store_tile(&w->emitter, whole_rows_of(&reduced, a), ring.value, index_constant(&w->pool->indices, 0),
                   0);
  return ring;
}
