// rock's own source ops for scans and sorts. transforms/ordering/ builds their kernels, over lines of
// integers. So a sort first gives each number a rank, and puts that above its position to make a key:
//
//   x         0.5               -2.0              0.5
//   keys      (bits(0.5), 0)    (-bits(2.0), 1)   (bits(0.5), 2)
//   sorted    (-bits(2.0), 1)   (bits(0.5), 0)    (bits(0.5), 2)
//
// No two keys are equal, so the sort is stable, and both results can be read from the keys.
#include "conversion/tosa-to-rock/patterns.h"

#include "dialect/rock.h"
#include "scalar/constants.h"
#include "support/numbers.h"

#include <math.h>

// A tensor as lines along one of its axes.
typedef struct {
  Lines lines;
  int64_t inner; // the step between neighbours in a line
  const Index *live;
} Along;

static Along along_axis(Site *site) {
  ExprPool *pool = site->pool;
  int axis = (int)op_integer(site->op, "axis");
  Shape shape = shape_of(pool->arena, op_operand(site->op, 0));
  Along along = {
      .lines = lines_over((Spans){}, shape.extents[axis]), .inner = 1, .live = operand_extent(site, 0, axis)};
  for (int i = 0; i < shape.rank; i++) {
    if (i != axis)
      along.lines.rows = spans_joined(pool->arena, along.lines.rows, operand_spans(site, 0, i));
    along.inner *= i > axis ? shape.extents[i] : 1;
  }
  along.lines.element = operand_at_flat(site, 0,
                                        with_digit(line_row(pool, along.lines), along.inner,
                                                   line_position(pool, along.lines), along.lines.length));
  return along;
}

// Puts an expression over the lines at the site's element.
static const Expr *at_result(const Site *site, const Along *along, const Expr *x) {
  int64_t length = site->shape.extents[op_integer(site->op, "axis")];
  const Index *place = site->write.index;
  const Index *row =
      index_add_scaled(index_mod(place, along->inner), index_div(place, along->inner * length), along->inner);
  return line_at((Lines){.element = x}, row, index_digit(place, along->inner, length),
                 expr_bool(site->pool, true));
}

static const Expr *scan(Site *site) {
  enum { MIN_ACROSS = 16 };
  Maker maker = maker_for(site);
  Along along = along_axis(site);
  Lines terms = along.lines;
  terms.element = expr_convert(terms.element, in_whole_words(site->pool, terms.element->type));
  return at_result(
      site, &along,
      scan_lines(&maker, terms, combiner_of(op_attribute(site->op, "combiner")), along.inner >= MIN_ACROSS)
          .element);
}

// ---- Ranks: integers that are in the order of the numbers that they stand for

static const Expr *integer_like(const Expr *x, int64_t value) {
  return expr_integer(x->pool, x->type, value);
}

static int64_t largest_of(const Expr *x) { return (int64_t)(UINT64_MAX >> (65 - type_bits(x->type))); }

static const Expr *bits_of(const Expr *x) {
  return expr_cast(EXPR_BITCAST, x, integer_type(x->pool->context, type_bits(x->type)));
}

static const Expr *is_negative_zero(const Expr *x) {
  return expr_binary(EXPR_EQUAL, bits_of(x), integer_like(bits_of(x), -largest_of(x) - 1));
}

// A float's rank is its magnitude's bits, with its sign. Every NaN has the largest.
static const Expr *rank_of(const Expr *x) {
  if (!type_is_float(x->type))
    return x;
  ElementType format;
  element_type_of(x->type, &format);
  const Expr *bits = bits_of(x), *largest = integer_like(bits, largest_of(x)),
             *magnitude = expr_binary(EXPR_AND, bits, largest);
  const Expr *is_nan = expr_binary(EXPR_GREATER, magnitude,
                                   integer_like(bits, (int64_t)element_from_double(format, INFINITY)));
  const Expr *negated = expr_binary(EXPR_SUBTRACT, integer_like(bits, 0), magnitude);
  return expr_select(is_nan, largest,
                     expr_select(expr_with(EXPR_GREATER_EQUAL, bits, 0), magnitude, negated));
}

static const Expr *number_of_rank(const Expr *rank, const Expr *zero_is_negative, MlirType type) {
  rank = expr_convert(rank, integer_type(rank->pool->context, type_bits(type)));
  if (!type_is_float(type))
    return rank;
  const Expr *sign = integer_like(rank, -largest_of(rank) - 1);
  const Expr *bits =
      expr_select(expr_with(EXPR_GREATER_EQUAL, rank, 0), rank, expr_binary(EXPR_SUBTRACT, sign, rank));
  return expr_cast(EXPR_BITCAST, expr_select(zero_is_negative, sign, bits), type);
}

static const Expr *reversed_if(bool descends, const Expr *rank) {
  return descends ? expr_with(EXPR_XOR, rank, -1) : rank;
}

// PyTorch's indices are i64, but most come from an earlier sort, and then take a few bits of a key.
static Range range_of(const Expr *x, int depth) {
  enum { MAX_DEPTH = 16 };
  Range own = expr_range(x), inner = own;
  MlirOperation maker =
      x->opcode == EXPR_READ && expr_is_true(x->operands[0]) ? defining_op(x->value) : (MlirOperation){};
  if (depth < MAX_DEPTH && x->opcode == EXPR_CONVERT && !type_is_float(x->operands[0]->type) &&
      type_bits(x->operands[0]->type) > 1)
    inner = range_of(x->operands[0], depth + 1);
  if (depth < MAX_DEPTH && op_is_row(maker, &rock_map_op)) {
    Kernel map = kernel_lift(x->pool, maker);
    inner = is_plain_map(&map) ? range_of(map.writes.at[0].value, depth + 1) : own;
  }
  return inner.low >= own.low && inner.high <= own.high ? inner : own;
}

// Expressions over the sorted lines.
typedef struct {
  const Expr *value;
  const Index *position;
} Sorted;

static Lines sort_ranks(Maker *maker, const Along *along, const Expr *rank, const Expr *flag,
                        KeyFormat format, int64_t wanted) {
  Lines ranks = along->lines;
  ranks.element = expr_convert(rank, maker->pool->i32);
  return smallest_keys(maker, padded_keys(ranks, along->live, format, flag), format, wanted);
}

// The value is in its key, and need not be read again.
static Sorted sort_narrow(Maker *maker, const Along *along, Range ranks, bool descends, int64_t wanted) {
  const Expr *x = along->lines.element, *flag = type_is_float(x->type) ? is_negative_zero(x) : nullptr;
  KeyFormat format =
      key_format(maker->pool, descends ? (Range){~ranks.high, ~ranks.low} : ranks, along->lines.length, flag);
  const Expr *key = sort_ranks(maker, along, reversed_if(descends, rank_of(x)), flag, format, wanted).element;
  const Expr *is_flagged = expr_with(EXPR_EQUAL, expr_with(EXPR_AND, key, 1), 1);
  return (Sorted){number_of_rank(reversed_if(descends, rank_in(format, key)), is_flagged, x->type),
                  position_in_key(format, key, along->lines.length)};
}

// First by the low words, and then by the high ones, which keeps that order among equals.
static Sorted sort_wide(Maker *maker, const Along *along, bool descends, int64_t wanted) {
  ExprPool *pool = maker->pool;
  int64_t length = along->lines.length;
  KeyFormat format = key_format(pool, (Range){INT32_MIN, INT32_MAX}, length, false);
  const Expr *rank = reversed_if(descends, rank_of(along->lines.element));
  const Expr *low = expr_with(EXPR_XOR, expr_convert(rank, pool->i32), INT32_MIN);
  const Index *first =
      position_in_key(format, sort_ranks(maker, along, low, nullptr, format, length).element, length);
  const Expr *high = expr_with(EXPR_SHIFT_RIGHT, expr_substitute(rank, AXIS_K, first), 32);
  const Index *second =
      position_in_key(format, sort_ranks(maker, along, high, nullptr, format, wanted).element, length);
  const Index *position = index_with(first, AXIS_K, second);
  return (Sorted){expr_substitute(along->lines.element, AXIS_K, position), position};
}

// The tensor whose integers these are, in the same order.
static MlirValue beneath_casts(ExprPool *pool, MlirValue tensor) {
  Kernel map =
      op_is_row(defining_op(tensor), &rock_map_op) ? kernel_lift(pool, defining_op(tensor)) : (Kernel){};
  const Expr *x = map.pool && is_plain_map(&map) ? map.writes.at[0].value : nullptr;
  if (!x || type_is_float(x->type) || type_bits(x->type) < 32)
    return tensor;
  x = x->opcode == EXPR_CONVERT ? x->operands[0] : x;
  bool copies = x->opcode == EXPR_READ && x->index == map.writes.at[0].index &&
                expr_is_true(x->operands[0]) && have_same_places(pool, type_of(x->value), type_of(tensor));
  return copies ? beneath_casts(pool, x->value) : tensor;
}

// What a result of an earlier sort is known to hold.
typedef enum { POSITIONS, RISING_INTEGERS } Contents;

typedef struct {
  Contents contents;
  Along along;
} SortResult;

static void remember_result(Site *site, MlirValue key, Contents contents, const Along *along) {
  SortResult result = {.contents = contents, .along = *along};
  table_put(site->shared, key.ptr, arena_copy(site->pool->arena, &result, sizeof result));
}

// Null unless it holds such contents.
static const Along *recall_result(const Site *site, MlirValue key, Contents contents) {
  const SortResult *result = table_get(site->shared, key.ptr);
  return result && result->contents == contents ? &result->along : nullptr;
}

static bool holds_earlier_order(const Site *site, const Along *along) {
  const Along *earlier = recall_result(site, beneath_casts(site->pool, op_operand(site->op, 0)), POSITIONS);
  return earlier && earlier->inner == along->inner && earlier->live == along->live &&
         earlier->lines.length == along->lines.length;
}

bool holds_rising_lines(Site *site, int operand) {
  MlirOperation maker = defining_op(beneath_casts(site->pool, op_operand(site->op, operand)));
  Kernel map = op_is_row(maker, &rock_map_op) ? kernel_lift(site->pool, maker) : (Kernel){};
  const Along *sorted =
      map.writes.count == 1 ? recall_result(site, map.writes.at[0].buffer, RISING_INTEGERS) : nullptr;
  const Index *length = operand_extent(site, operand, 1);
  return sorted && sorted->inner == 1 && sorted->live == length && !length->count;
}

// To sort the positions from an earlier sort is to undo that.
static Sorted invert_order(Maker *maker, const Along *along) {
  ExprPool *pool = maker->pool;
  Lines order = along->lines;
  Kernel kernel = begin_rows(maker, room_of(order.rows) * order.length, 1);
  const Index *m = kernel_axis(&kernel, AXIS_M), *row = index_div(m, order.length),
              *own = index_mod(m, order.length);
  const Expr *is_live = expr_and(expr_is_live(order.rows, row), expr_below_size(own, along->live));
  const Index *target = index_clamped(line_at(order, row, own, is_live), (Range){0, order.length - 1});
  MlirValue inverse =
      make_rows(maker, kernel, order.rows, order.length, index_add_scaled(target, row, order.length), is_live,
                expr_index(own, pool->i32));
  return (Sorted){
      expr_index(line_position(pool, order), order.element->type),
      index_clamped(stored_lines(pool, order.rows, inverse).element, (Range){0, order.length - 1})};
}

static const Expr *sort_along(Site *site, bool descends) {
  Maker maker = maker_for(site);
  Along along = along_axis(site);
  const Expr *rank = rank_of(along.lines.element);
  Range ranks = type_is_float(along.lines.element->type) ? (Range){-largest_of(rank), largest_of(rank)}
                                                         : range_of(rank, 0);
  int64_t wanted = site->shape.extents[op_integer(site->op, "axis")];
  bool is_narrow = ranks.low >= INT32_MIN && ranks.high <= INT32_MAX;
  Sorted sorted;
  if (!descends && holds_earlier_order(site, &along))
    sorted = invert_order(&maker, &along);
  else if (is_narrow)
    sorted = sort_narrow(&maker, &along, ranks, descends, wanted);
  else
    sorted = sort_wide(&maker, &along, descends, wanted);
  Site positions = site_for_result(site->op, 1, site->pool, site->shapes);
  site->second_result =
      build_site(&positions, at_result(&positions, &along, expr_index(sorted.position, site->pool->i32)));
  bool keeps_all = op_is_row(site->op, &rock_sort_op);
  bool gives_rising_integers = !descends && is_narrow && !type_is_float(along.lines.element->type);
  if (keeps_all)
    remember_result(site, site->second_result, POSITIONS, &along);
  if (keeps_all && gives_rising_integers) // that result is not built yet, but its buffer is
    remember_result(site, site->write.buffer, RISING_INTEGERS, &along);
  return at_result(site, &along, sorted.value);
}

static const Expr *sort(Site *site) { return sort_along(site, op_attribute(site->op, "descending").ptr); }

static const Expr *top_k(Site *site) { return sort_along(site, !op_attribute(site->op, "smallest").ptr); }

const Pattern ordering_patterns[] = {
    {"rock.scan", .element = scan},
    {"rock.sort", .element = sort},
    {"rock.top_k", .element = top_k},
    {},
};
