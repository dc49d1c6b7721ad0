#include "conversion/tosa-to-rock/ladder.h"

#include "conversion/tosa-to-rock/patterns.h"
#include "dialect/sized.h"
#include "support/numbers.h"

#include <math.h>

// From the least telling to the most.
typedef enum { BY_NOTHING, BY_ELEMENTS, BY_ROW_LENGTH, BY_PRODUCT_ROWS, BY_TOKENS } Kind;

typedef struct {
  Kind kind;
  const Index *size;
  double weight; // of its op, at the largest sizes
} Measure;

static const Index *size_along(ExprPool *pool, MlirType tensor, int axis) {
  return size_of(&pool->indices, spans_along(pool, tensor, axis));
}

static Measure measure_of_product(ExprPool *pool, MlirOperation op) {
  MlirType result = type_of(op_result(op, 0)), a = type_of(op_operand(op, 0)), b = type_of(op_operand(op, 1));
  int last = (int)mlirShapedTypeGetRank(result) - 1;
  bool is_matmul = op_is(op, "tosa.matmul");
  const Index *columns = size_along(pool, result, is_matmul && !is_sized_tensor(a) ? last - 1 : last);
  const Index *count = size_of(&pool->indices, spans_of(pool, result));
  double depth = (double)element_count(b) / (double)mlirShapedTypeGetDimSize(result, last);
  if (is_matmul)
    depth = (double)mlirShapedTypeGetDimSize(a, last);
  bool has_weights = is_matmul && is_sized_tensor(a) != is_sized_tensor(b);
  return (Measure){.kind = has_weights && columns->constant > 1 ? BY_TOKENS : BY_PRODUCT_ROWS,
                   .size = columns->count ? count : index_div(count, columns->constant),
                   .weight = (double)element_count(result) * depth};
}

static Measure measure_of(ExprPool *pool, MlirOperation op) {
  if (op_is(op, "tosa.matmul") || op_is(op, "tosa.conv2d") || op_is(op, "tosa.conv3d") ||
      op_is(op, "tosa.transpose_conv2d"))
    return measure_of_product(pool, op);
  MlirType input = mlirOperationGetNumOperands(op) ? type_of(op_operand(op, 0)) : (MlirType){};
  if (!input.ptr || !is_sized_tensor(input))
    return (Measure){};
  Measure measure = {.kind = BY_ELEMENTS,
                     .size = size_of(&pool->indices, spans_of(pool, input)),
                     .weight = (double)element_count(input)};
  if (!is_among(op, summing_patterns))
    return measure;
  const Index *row = size_along(pool, input, (int)op_integer(op, "axis"));
  return row->count ? (Measure){.kind = BY_ROW_LENGTH, .size = row, .weight = measure.weight} : measure;
}

static Measure best_measure(ExprPool *pool, MlirOperation function) {
  Measure best = {.size = index_constant(&pool->indices, 1)};
  FOR_EACH_OP(op, op_block(function, 0)) {
    Measure own = measure_of(pool, op);
    bool is_better = own.kind > best.kind || (own.kind == best.kind && own.weight >= best.weight);
    if (own.kind != BY_NOTHING && own.size->count && is_better)
      best = own;
  }
  return best;
}

typedef struct {
  Arena *arena;
  const Formula *measure;
  Sizes sizes;
} Climb;

// Each size so far along its range, from 0 to 1, on a logarithmic scale.
static int64_t *sizes_at(Arena *arena, Sizes sizes, double share) {
  int64_t *values = NEW(arena, int64_t, sizes.count);
  for (int i = 0; i < sizes.count; i++) {
    const Size *size = &sizes.at[i];
    int64_t least = ceil_div(size->least, size->multiple), most = size->most / size->multiple;
    values[i] = size->multiple * llround((double)least * pow((double)most / (double)least, share));
  }
  return values;
}

// The most that one size can be while the measure stays within its bound, with the others at their least.
static int64_t furthest(const Climb *c, int number, int64_t bound) {
  const Size *size = &c->sizes.at[number];
  int64_t *values = sizes_at(c->arena, c->sizes, 0), low = values[number] / size->multiple,
          high = size->most / size->multiple;
  while (low < high) {
    int64_t middle = (low + high + 1) / 2;
    values[number] = middle * size->multiple;
    if (formula_value(c->measure, values) <= bound)
      low = middle;
    else
      high = middle - 1;
  }
  return low * size->multiple;
}

// Sizes at which the measure comes just short of a target. Those that it does not depend on are fairly large.
static const int64_t *usual_sizes(const Climb *c, Sizes ranges, int64_t target) {
  enum { HALVINGS = 24 };
  double low = 0, high = 1;
  for (int i = 0; i < HALVINGS; i++) {
    double middle = (low + high) / 2;
    if (formula_value(c->measure, sizes_at(c->arena, ranges, middle)) <= target)
      low = middle;
    else
      high = middle;
  }
  int64_t *usual = sizes_at(c->arena, ranges, low), *least = sizes_at(c->arena, ranges, 0);
  int64_t lowest = formula_value(c->measure, least);
  for (int i = 0; i < ranges.count; i++)
    if (furthest(c, i, lowest) + ranges.at[i].multiple > c->sizes.at[i].most)
      usual[i] = larger(least[i], ranges.at[i].most / 4 / ranges.at[i].multiple * ranges.at[i].multiple);
  return usual;
}

static Rung rung_at(const Climb *c, int64_t most, int64_t target) {
  Rung rung = {.most = most};
  for (int i = 0; i < c->sizes.count; i++) {
    PUSH(c->arena, rung.sizes, c->sizes.at[i]);
    rung.sizes.at[i].most = furthest(c, i, most);
  }
  rung.usual = usual_sizes(c, rung.sizes, target);
  return rung;
}

typedef LIST(int64_t) Bounds;

// Up to 16 tokens fill one matrix instruction, and some hundreds are where weights stop setting the pace. Of
// other measures nothing is known, so their ranges are cut evenly.
static Bounds bounds_for(Arena *arena, Kind kind, int64_t least, int64_t most) {
  static const int64_t tokens[] = {1, 16, 128, 1024};
  enum { MOST_PLANS = 4, LEAST_RATIO = 8 };
  Bounds bounds = {};
  for (int i = 0; kind == BY_TOKENS && i < COUNT(tokens); i++)
    if (tokens[i] >= least && 2 * tokens[i] <= most)
      PUSH(arena, bounds, tokens[i]);
  if (bounds.count)
    return bounds;
  double range = (double)most / (double)least;
  int plans = (int)fmin(MOST_PLANS, round(log(range) / log(LEAST_RATIO)));
  for (int i = 1; i < plans; i++)
    PUSH(arena, bounds,
         round_up_to_power_of_two(llround((double)least * pow(range, (double)i / plans) / sqrt(2))));
  return bounds;
}

Ladder ladder_for(ExprPool *pool, MlirOperation inferred_function, Sizes sizes) {
  Measure measure = best_measure(pool, inferred_function);
  Ladder ladder = {.measure = formula_of(measure.size)};
  Climb c = {.arena = pool->arena,
             .measure = formula_parse(pool->arena, sizes, ladder.measure, &(Error){}),
             .sizes = sizes};
  if (!c.measure) {
    ladder.usual = sizes_at(c.arena, sizes, 1);
    return ladder;
  }
  int64_t least = larger(formula_value(c.measure, sizes_at(c.arena, sizes, 0)), 1);
  int64_t most = larger(formula_value(c.measure, sizes_at(c.arena, sizes, 1)), least);
  Bounds bounds = bounds_for(c.arena, measure.kind, least, most);
  // A tile that is too large leaves the chip idle, while one that is too small costs little.
  int64_t share = measure.kind == BY_TOKENS ? 2 : 1;
  for (int i = 0; i < bounds.count; i++)
    PUSH(c.arena, ladder.rungs, rung_at(&c, bounds.at[i], ceil_div(bounds.at[i], share)));
  ladder.usual = usual_sizes(&c, sizes, bounds.count ? 8 * bounds.at[bounds.count - 1] / share : most);
  return ladder;
}
