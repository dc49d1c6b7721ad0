// Shares K, or the keys, among workgroups. Each part is one more batch of the same kernel, and stores what
// its epilogue would have been given. A reduction then adds the parts in a fixed order, and runs the epilogue
// once.
#include "transforms/gridwise/tiling.h"

#include "support/numbers.h"
#include "transforms/addresses.h"

static void narrow_depth(Kernel *parts, const Kernel *whole, const Config *config, Rewrite *rebatch,
                         const Index *part) {
  int64_t depth = whole->extents.of[AXIS_K];
  parts->extents.of[AXIS_K] = round_up(ceil_div(depth, config->split), config->tiling.k);
  const Index *k = index_add_scaled(kernel_axis(parts, AXIS_K), part, parts->extents.of[AXIS_K]);
  rebatch->variables[AXIS_K] = k;
  rebatch->guard = expr_below(k, depth);
  const Expr **factors[] = {&parts->regions[REGION_A], &parts->regions[REGION_B], &parts->scales[REGION_A],
                            &parts->scales[REGION_B]};
  for (int i = 0; i < COUNT(factors) && *factors[i]; i++)
    *factors[i] = expr_select(rebatch->guard, rewrite_expr(rebatch, *factors[i]), expr_like(*factors[i], 0));
}

// The parts share the tiles that hold live keys, so the work follows a length that is known only at run time.
static void narrow_keys(Kernel *parts, const Kernel *whole, const Config *config, Rewrite *rebatch,
                        const Index *part) {
  ExprPool *pool = whole->pool;
  for (RegionName i = 0; i < REGION_COUNT; i++)
    parts->regions[i] = rewrite_expr(rebatch, whole->regions[i]);
  int64_t tile = config->tiling.j, keys = whole->extents.of[AXIS_J];
  const Expr *first = parts->regions[REGION_FIRST_KEY], *last = parts->regions[REGION_LAST_KEY];
  Range rows = {0, whole->extents.of[AXIS_M] - 1};
  const Index *all_rows[] = {index_constant(&pool->indices, rows.low),
                             index_constant(&pool->indices, rows.high)};
  const Expr *lowest = expr_bound(first, AXIS_M, all_rows, EXPR_MINIMUM),
             *highest = expr_bound(last, AXIS_M, all_rows, EXPR_MAXIMUM);
  const Index *first_tile =
      index_div(index_clamped(lowest ? lowest : expr_like(first, 0), (Range){0, keys}), tile);
  const Index *last_tile = index_div(
      index_clamped(highest ? highest : expr_like(last, (double)keys), (Range){-1, keys - 1}), tile);
  const Index *tiles_each =
      index_div(index_plus(index_subtract(last_tile, first_tile), config->split), config->split);
  const Expr *length = expr_with(EXPR_MAXIMUM, expr_index(index_scale(tiles_each, tile), pool->i32), 0);
  const Expr *start = expr_binary(EXPR_ADD, expr_index(index_scale(first_tile, tile), pool->i32),
                                  expr_binary(EXPR_MULTIPLY, expr_index(part, pool->i32), length));
  parts->regions[REGION_FIRST_KEY] = expr_binary(EXPR_MAXIMUM, first, start);
  parts->regions[REGION_LAST_KEY] =
      expr_binary(EXPR_MINIMUM, last, expr_with(EXPR_ADD, expr_binary(EXPR_ADD, start, length), -1));
}

// Where element (g, m, n) of a part lies: the parts are outermost, so that the reduction reads along n.
static Address partial_address(const Kernel *whole, const Index *part, const Index *const at[AXIS_COUNT],
                               Axis last) {
  Address address = {part, expr_bool(whole->pool, true)};
  for (Axis axis = AXIS_G; axis <= last; axis++) {
    const Index *extent = live_extent(whole, axis);
    address.index = index_add(at[axis], index_times(address.index, extent));
    address.guard = expr_and(address.guard, expr_below_size(at[axis], extent));
  }
  address.guard = expr_and(
      address.guard, rewrite_expr(&(Rewrite){.variables = {[AXIS_G] = at[AXIS_G], [AXIS_M] = at[AXIS_M]}},
                                  loaded_row_bound(whole)));

  return address;
}

static const Index *partial_count(const Kernel *whole, int64_t parts, Axis last) {
  const Index *count = index_constant(&whole->pool->indices, parts);
  for (Axis axis = AXIS_G; axis <= last; axis++)
    count = index_times(count, live_extent(whole, axis));
  return count;
}

// A part's sums are relative to its own maximum. One with no live key has a maximum of -inf and weighs
// nothing.
static void merge_softmaxes(const Expr *stored[MAX_KERNEL_ARGUMENTS]) {
  const Expr *own = stored[ARGUMENT_MAX], *max = expr_reduction(EXPR_MAXIMUM_NUMBER, own);
  const Expr *weight = expr_select(expr_binary(EXPR_EQUAL, own, max), expr_like(max, 1),
                                   expr_unary(EXPR_EXP, expr_binary(EXPR_SUBTRACT, own, max)));
  stored[ARGUMENT_MAX] = max;
  stored[ARGUMENT_SUM] = expr_reduction(EXPR_ADD, expr_binary(EXPR_MULTIPLY, stored[ARGUMENT_SUM], weight));
  stored[ARGUMENT_WEIGHTED] =
      expr_reduction(EXPR_ADD, expr_binary(EXPR_MULTIPLY, stored[ARGUMENT_WEIGHTED], weight));
}

SplitKernel split_kernel(Builder *b, const Kernel *whole, const Config *config) {
  ExprPool *pool = whole->pool;
  const int64_t *size = whole->extents.of;
  bool attends = whole->kind == KERNEL_ATTENTION;
  SplitKernel split = {.parts = *whole,
                       .combine = kernel_create(pool, KERNEL_REDUCE, whole->origin.location)};
  Kernel *parts = &split.parts, *combine = &split.combine;
  parts->writes = (Writes){};
  parts->extents.of[AXIS_G] *= config->split;
  const Index *part = index_mod(kernel_axis(parts, AXIS_G), config->split);
  const Index *here[AXIS_COUNT] = {[AXIS_G] = index_div(kernel_axis(parts, AXIS_G), config->split),
                                   [AXIS_M] = kernel_axis(parts, AXIS_M),
                                   [AXIS_N] = kernel_axis(parts, AXIS_N)};
  Rewrite in_batch = {.variables = {[AXIS_G] = here[AXIS_G]}};
  if (is_chain(whole))
    narrow_keys(parts, whole, config, &in_batch, part);
  else
    narrow_depth(parts, whole, config, &in_batch, part);

  combine->extents.of[AXIS_M] = size[AXIS_G] * size[AXIS_M] * size[AXIS_N];
  combine->extents.of[AXIS_K] = config->split;
  combine->origin.combines = true;
  kernel_note(combine, "adds the %ld parts of a split, and runs the epilogue", (long)config->split);
  Rewrite finish = at_output_position(whole, kernel_axis(combine, AXIS_M));
  for (int i = 0; i < MAX_KERNEL_ARGUMENTS; i++) {
    const Expr *argument = epilogue_argument(whole, i);
    bool is_needed = attends ? i <= ARGUMENT_SUM : epilogue_uses(whole, i);
    if (!is_needed)
      continue;
    Axis last = attends && i != ARGUMENT_WEIGHTED ? AXIS_M : AXIS_N;
    MlirValue buffer = build_temporary(b, argument->type, partial_count(whole, config->split, last));
    Address to = partial_address(whole, part, here, last);
    Address from = partial_address(whole, kernel_axis(combine, AXIS_K), finish.variables, last);
    PUSH(pool->arena, parts->writes,
         (Write){.buffer = buffer, .index = to.index, .guard = to.guard, .value = argument});
    const Expr *stored = expr_read(buffer, from.index, from.guard);
    finish.arguments[i] = attends ? stored : expr_reduction(EXPR_ADD, stored);
  }
  if (attends)
    merge_softmaxes(finish.arguments);
  for (int i = 0; i < whole->writes.count; i++)
    PUSH(pool->arena, combine->writes,
         rewrite_write(&finish, written_once(whole, whole->writes.at[i], KERNEL_OUTPUT_AXES)));
  return split;
}
