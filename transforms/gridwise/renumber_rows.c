// A kernel's rows are numbered as its first op numbers its results, which may be no order of any buffer. A
// pool of an NCHW image counts (n, h, w, c), so neighbouring lanes would be a whole plane apart. Here it
// comes to count (n, c, h, w).
#include "transforms/gridwise/rows.h"

#include "support/numbers.h"

#include <math.h>

enum {
  MIN_RENUMBERED_BYTES = 16 << 10,
  MAX_NEAR_STEP = 2,
  HEAVY_SHARE = 8,
  MAX_VISITS = 8,
  MIN_LEADING_EXTENT = 8
};

// A lane's access costs the bytes up to its neighbour's, or a whole line. A window pays that for several
// taps. Lanes soon leave a short digit, so it may come first only where some buffer has it so.
static double cost_as_fastest(const Kernel *rows, Accesses accesses, AxisDigit digit) {
  double cost = 0;
  bool may_lead = digit.extent >= MIN_LEADING_EXTENT;
  for (const Access *access = accesses.at; access < accesses.at + accesses.count; access++) {
    int64_t per_line = LINE_BYTES / type_bytes(access->read->type),
            step = step_along(rows, access->read->index, digit);
    cost += fmin(access->visited, MAX_VISITS * access->bytes) * (double)smaller(step, per_line);
    may_lead |= step == 1;
  }
  return may_lead ? cost : 0;
}

// The cheapest digit comes first, and the others follow as they lie in the heaviest buffer.
static AxisDigits best_order(const Kernel *rows, Accesses accesses, AxisDigits digits) {
  AxisDigits order = {arena_copy(rows->pool->arena, digits.at, sizeof *digits.at * digits.count),
                      digits.count};
  for (int place = 0; place < order.count; place++) {
    int best = place;
    double least = INFINITY;
    for (int i = place; i < order.count; i++) {
      double step = (double)step_along(rows, accesses.at[0].read->index, order.at[i]);
      double cost = place ? step : cost_as_fastest(rows, accesses, order.at[i]);
      if (cost && cost < least) {
        least = cost;
        best = i;
      }
    }
    AxisDigit chosen = order.at[best];
    for (int i = best; i > place; i--)
      order.at[i] = order.at[i - 1];
    order.at[place] = chosen;
  }
  return order;
}

// The digit along which a heavy access of a map runs, if that is not the first. Else -1.
static int crosswise_digit(const Kernel *map, Accesses accesses, AxisDigits order) {
  for (const Access *access = accesses.at; access < accesses.at + accesses.count; access++) {
    const Index *index = access->read->index;
    if (access->bytes * HEAVY_SHARE < accesses.at[0].bytes ||
        step_along(map, index, order.at[0]) <= MAX_NEAR_STEP)
      continue;
    for (int i = 1; i < order.count; i++)
      if (step_along(map, index, order.at[i]) == 1)
        return i;
  }
  return -1;
}

typedef struct {
  AxisDigits order;
  int crosswise;
  bool changes;
} Renumbering;

static Renumbering plan_renumbering(const Kernel *rows, Axis axis) {
  Accesses accesses = accesses_of(rows);
  bool is_large = accesses.count && accesses.at[0].bytes >= MIN_RENUMBERED_BYTES;
  AxisDigits digits = is_large ? digits_of_axis(rows, axis) : (AxisDigits){};
  if (digits.count < 2)
    return (Renumbering){};
  AxisDigits order = best_order(rows, accesses, digits);
  bool is_map = rows->extents.of[AXIS_K] == 1 && !kernel_nodes(rows, EXPR_REDUCTION).count;
  int crosswise = is_map ? crosswise_digit(rows, accesses, order) : -1;
  return (Renumbering){
      .order = order, .crosswise = crosswise, .changes = order.at[0].weight > 1 || crosswise >= 0};
}

bool needs_renumbering(const Kernel *rows) { return plan_renumbering(rows, AXIS_M).changes; }

AxisDigit fastest_digit(const Kernel *rows) {
  Renumbering renumbering = plan_renumbering(rows, AXIS_M);
  return renumbering.order.count
             ? renumbering.order.at[0]
             : (AxisDigit){.axis = AXIS_M, .weight = 1, .extent = rows->extents.of[AXIS_M]};
}

static Kernel renumber_axis(const Kernel *rows, Axis axis) {
  Renumbering renumbering = plan_renumbering(rows, axis);
  if (!renumbering.changes)
    return *rows;
  Kernel renumbered = *rows;
  renumbered.kind = KERNEL_REDUCE;
  if (renumbering.crosswise >= 0) {
    renumbered.extents.of[AXIS_K] = renumbering.order.at[renumbering.crosswise].extent;
    renumbered.extents.of[AXIS_M] /= renumbered.extents.of[AXIS_K];
  }
  const Index *number = kernel_axis(&renumbered, axis), *old = index_constant(number->pool, 0);
  int64_t weight = 1;
  for (int i = 0; i < renumbering.order.count; i++) {
    AxisDigit digit = renumbering.order.at[i];
    bool is_crosswise = i == renumbering.crosswise;
    old = index_add_scaled(
        old, is_crosswise ? kernel_axis(&renumbered, AXIS_K) : index_digit(number, weight, digit.extent),
        digit.weight);
    weight *= is_crosswise ? 1 : digit.extent;
  }
  Rewrite rewrite = {};
  rewrite.variables[axis] = old;
  return kernel_rewritten(&renumbered, &rewrite);
}

Kernel renumber_rows(const Kernel *rows) {
  Kernel renumbered = orders_rows(rows) ? *rows : renumber_axis(rows, AXIS_K);
  return renumber_axis(&renumbered, AXIS_M);
}

bool lies_across_rows(const Kernel *rows) {
  const Index *index = nullptr;
  Accesses accesses = accesses_of(rows);
  for (int i = 0; !index && i < accesses.count; i++)
    if (accesses.at[i].read->index->uses & USES(AXIS_K))
      index = accesses.at[i].read->index;
  if (!index)
    return rows->extents.of[AXIS_K] == 1;
  int64_t across = step_along_axis(rows, index, AXIS_M), along = step_along_axis(rows, index, AXIS_K);
  return across && (!along || across < along || across <= MAX_NEAR_STEP);
}

bool has_crosswise_access(const Kernel *rows) {
  Axis own = lies_across_rows(rows) ? AXIS_M : AXIS_K, other = own == AXIS_M ? AXIS_K : AXIS_M;
  Accesses accesses = accesses_of(rows);
  for (const Access *access = accesses.at; access < accesses.at + accesses.count; access++)
    if (access->bytes * HEAVY_SHARE >= accesses.at[0].bytes &&
        step_along_axis(rows, access->read->index, own) > MAX_NEAR_STEP &&
        step_along_axis(rows, access->read->index, other) == 1)
      return true;
  return false;
}
