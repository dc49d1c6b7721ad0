#include "transforms/gridwise/followers.h"

#include "support/numbers.h"
#include "transforms/gridwise/cycles.h"

#include <math.h>

static int64_t tile_along(const Kernel *host, Axis axis) {
  if (!has_products(host)) {
    Layout layout = layout_of(host->tiling);
    return axis == AXIS_N ? host->extents.of[axis] : layout_extent(&layout, axis);
  }
  Tiling tiling = tiling_of(host->tiling);
  const int64_t sides[] = {[AXIS_G] = 1, [AXIS_M] = tiling.m, [AXIS_N] = tiling.n};
  return sides[axis];
}

Kernel as_host(Kernel rows) {
  int64_t length = rows.extents.of[AXIS_K];
  rows.extents.of[AXIS_N] = length;
  Writes writes = rows.writes;
  rows.writes = (Writes){};
  for (int i = 0; i < writes.count; i++) {
    Write write = writes.at[i];
    write.index = index_with(write.index, AXIS_K, kernel_axis(&rows, AXIS_N));
    write.guard = expr_substitute(write.guard, AXIS_K, kernel_axis(&rows, AXIS_N));
    PUSH(rows.pool->arena, rows.writes, write);
  }
  return rows;
}

static int64_t tiles_along(const Kernel *host, Axis axis) {
  return ceil_div(host->extents.of[axis], tile_along(host, axis));
}

static Cells cells_from(const Kernel *host, const Extents *tiles_each) {
  Cells cells = {.arrivals = 1, .count = 1};
  for (Axis axis = AXIS_G; axis <= AXIS_N; axis++) {
    cells.tiles_each[axis] = tiles_each->of[axis];
    cells.along[axis] = tiles_along(host, axis) / tiles_each->of[axis];
    cells.arrivals *= cells.tiles_each[axis];
    cells.count *= cells.along[axis];
  }
  return cells;
}

Cells cells_of(const Kernel *host, MlirAttribute follows) {
  Extents tiles_each = axes_of(follows);
  return cells_from(host, &tiles_each);
}

// The smallest that hold every follower's reach, and that are all alike.
static Extents tiles_in_cell(const Kernel *host, Followers followers) {
  Extents each = unit_extents();
  for (Axis axis = AXIS_G; axis <= AXIS_N; axis++) {
    int64_t tile = tile_along(host, axis), tiles = tiles_along(host, axis), span = tile;
    for (int i = 0; i < followers.count && span < tiles * tile; i++)
      span *= followers.at[i].reach[axis] / gcd(span, followers.at[i].reach[axis]);
    each.of[axis] = tiles % (span / tile) ? tiles : span / tile;
  }
  return each;
}

static int64_t rows_along(const Kernel *host, const Cells *cells, const Follower *follower, Axis axis) {
  return smaller(cells->tiles_each[axis] * tile_along(host, axis), host->extents.of[axis]) /
         follower->stride[axis];
}

static int64_t rows_in_cell(const Kernel *host, const Cells *cells, const Follower *follower) {
  if (!follower->anchor)
    return follower->rows.extents.of[AXIS_M];
  int64_t rows = 1;
  for (Axis axis = AXIS_G; axis <= AXIS_N; axis++)
    rows *= rows_along(host, cells, follower, axis);
  return rows;
}

// The follower with `room` rows for each cell. Those that stand for no row of its own read and write nothing.
static Kernel renumbered(const Kernel *host, const Cells *cells, const Follower *follower, int64_t room) {
  Kernel rows = follower->rows;
  rows.kind = KERNEL_REDUCE;
  rows.extents.of[AXIS_M] = cells->count * room;
  const Index *m = kernel_axis(&rows, AXIS_M), *cell = index_div(m, room), *within = index_mod(m, room);
  const Index *position = index_constant(m->pool, 0);
  const Expr *exists = expr_below(within, rows_in_cell(host, cells, follower));
  if (!follower->anchor)
    return kernel_rewritten(
        &rows, &(Rewrite){.variables = {[AXIS_M] = m}, .guard = exists, .guards_every_read = true});
  int64_t cell_weight = 1, row_weight = 1, weight = 1;
  for (int axis = AXIS_N; axis >= AXIS_G; axis--) {
    int64_t count = rows_along(host, cells, follower, axis), extent = host->extents.of[axis];
    const Index *row = index_add_scaled(index_digit(within, row_weight, count),
                                        index_digit(cell, cell_weight, cells->along[axis]), count);
    exists = expr_and(exists, expr_below(row, extent / follower->stride[axis]));
    position = index_add_scaled(
        position, index_plus(index_scale(row, follower->stride[axis]), follower->offset[axis]), weight);
    cell_weight *= cells->along[axis];
    row_weight *= count;
    weight *= extent;
  }
  Inverse own;
  index_invert(index_with(follower->anchor, AXIS_K, index_constant(m->pool, 0)),
               follower->rows.extents.of[AXIS_M], position, &own);
  for (int i = 0; i < own.condition_count; i++)
    exists = expr_and(exists, expr_nonnegative(own.conditions[i]));
  return kernel_rewritten(
      &rows, &(Rewrite){.variables = {[AXIS_M] = own.index}, .guard = exists, .guards_every_read = true});
}

static Layout layout_for(const Chip *chip, const Kernel *host, const Cells *cells, const Follower *follower) {
  int64_t rows = rows_in_cell(host, cells, follower);
  Kernel tight = renumbered(host, cells, follower, rows);
  return choose_workgroup_rows(chip, &tight, rows, kernel_waves(host));
}

// By one compute unit, with its bytes in a cache.
static double cycles_for_rows(const Chip *chip, const Kernel *rows, int64_t count, int64_t waves) {
  RowWork work = row_work(rows);
  return (double)count *
         fmax(work.operations / lanes_of_waves(chip, waves), work.bytes / FOLLOWER_BYTES_PER_CYCLE);
}

bool is_little_work(const Chip *chip, const Kernel *rows) {
  return cycles_for_rows(chip, rows, rows->extents.of[AXIS_M], chip->simds) < chip->launch_cycles;
}

static double streaming_cycles(const Chip *chip, const Kernel *rows) {
  return (double)rows->extents.of[AXIS_M] * row_work(rows).bytes / chip->memory_bytes_per_cycle;
}

static double cycles_as_launch(const Chip *chip, const Kernel *rows) {
  int64_t each = ceil_div(rows->extents.of[AXIS_M], chip->compute_units);
  return chip->launch_cycles + CACHE_LATENCY +
         fmax(streaming_cycles(chip, rows), cycles_for_rows(chip, rows, each, chip->simds));
}

static double cycles_as_followers(const Chip *chip, const Kernel *host, int64_t split, Followers followers) {
  Extents each = tiles_in_cell(host, followers);
  Cells cells = cells_from(host, &each);
  int64_t arrivals = cells.arrivals * split;
  for (Axis axis = AXIS_G; axis <= AXIS_N; axis++)
    if (each.of[axis] > 1 && live_extent(host, axis)->count) // some of a cell's tiles may not be launched
      return INFINITY;
  if (arrivals > 1 && cells.count > MAX_CELLS)
    return INFINITY;
  double cycles = (double)ceil_div(cells.count * arrivals, MANY_WORKGROUPS * chip->compute_units) *
                  (arrivals > 1 ? chip->arrival_cycles : 0);
  for (const Follower *follower = followers.at; follower < followers.at + followers.count; follower++) {
    int64_t rows = rows_in_cell(host, &cells, follower);
    Layout layout = layout_for(chip, host, &cells, follower);
    if (layout_extent(&layout, AXIS_K) < follower->rows.extents.of[AXIS_K])
      return INFINITY;
    double waiting = (double)ceil_div(rows, layout_extent(&layout, AXIS_M)) * CACHE_LATENCY;
    // A compute unit that has had several tiles may have been last in several cells.
    double rounds = (double)ceil_div(cells.count, chip->compute_units);
    bool may_be_last_again =
        cells.count > 1 && arrivals > split && cells.count * arrivals > 2 * chip->compute_units;
    if (may_be_last_again)
      rounds++;
    cycles += fmax(rounds * (waiting + cycles_for_rows(chip, &follower->rows, rows, kernel_waves(host))),
                   waiting + streaming_cycles(chip, &follower->rows));
  }
  return cycles;
}

int count_worth_following(const Chip *chip, const Kernel *host, int64_t split, Followers followers) {
  int best = 0;
  double most_saved = 0, as_launches = 0;
  for (int count = 1; count <= followers.count; count++) {
    as_launches += cycles_as_launch(chip, &followers.at[count - 1].rows);
    double saved = as_launches - cycles_as_followers(chip, host, split, (Followers){followers.at, count});
    if (saved > most_saved) {
      most_saved = saved;
      best = count;
    }
  }
  return best;
}

Kernel *cut_into_cells(const Chip *chip, const Kernel *host, int64_t split, Followers followers) {
  MlirContext context = host->pool->context;
  Extents each = tiles_in_cell(host, followers);
  Cells cells = cells_from(host, &each);
  each.of[AXIS_G] *= split; // the parts are neighbouring batches
  Kernel *cut = NEW(host->pool->arena, Kernel, followers.count);
  for (int i = 0; i < followers.count; i++) {
    const Follower *follower = &followers.at[i];
    Layout layout = layout_for(chip, host, &cells, follower);
    cut[i] = renumbered(host, &cells, follower,
                        round_up(rows_in_cell(host, &cells, follower), layout_extent(&layout, AXIS_M)));
    cut[i].tiling = layout_attribute(context, &layout);
    cut[i].origin.follows = axes_attribute(context, &each);
  }
  return cut;
}

const char *follower_fault(const Kernel *host, const Kernel *first, const Kernel *follower) {
  if (has_products(follower) || !mlirAttributeEqual(first->origin.follows, follower->origin.follows))
    return "only row kernels can follow, and all in the same cells";
  if (host->reduced)
    return "nothing can follow a product whose epilogue reduces";
  Cells cells = cells_of(host, follower->origin.follows);
  for (Axis axis = AXIS_G; axis <= AXIS_N; axis++)
    if (tiles_along(host, axis) % cells.tiles_each[axis])
      return "its cells must divide the tiles of the kernel that it follows";
  if (cells.arrivals > 1 && cells.count > MAX_CELLS)
    return "it has more cells than a launch has counters";
  Layout layout = layout_of(follower->tiling);
  bool fits = kernel_waves(follower) == kernel_waves(host) &&
              layout_extent(&layout, AXIS_K) >= follower->extents.of[AXIS_K] &&
              follower->extents.of[AXIS_M] % (cells.count * layout_extent(&layout, AXIS_M)) == 0;
  return fits ? nullptr
              : "a follower must hold whole rows in the same waves, and have whole tiles for each cell";
}
