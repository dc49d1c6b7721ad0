// The condition `i + p >= j + q`, where p and q are loaded, becomes the index
//
//   i - j + clamp(p - q)
//
// All that is loaded is added up first, in 64 bits, and clamped once: p and q may be huge where their
// difference is small. The clamp lies beyond all that `i - j` can be, so it keeps the sign of the whole.
#include "scalar/linear.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_POSITION = 1 << 27, MAX_EXACT_FLOAT = 1 << 24 };

// A whole number, as the part that is known when compiling, plus the part that is loaded or is huge.
typedef struct {
  const Index *known, *loaded;
  bool through_float; // so it is exact only while it is small
} Sum;

static const Sum *as_sum(Table *sums, const Expr *x);

static Sum sum_plus_scaled(const Sum *a, const Sum *b, int64_t factor) {
  return (Sum){.known = index_add_scaled(a->known, b->known, factor),
               .loaded = index_add_scaled(a->loaded, b->loaded, factor),
               .through_float = a->through_float || b->through_float};
}

static bool is_moderate(const Sum *sum) {
  int64_t most = sum->through_float ? MAX_EXACT_FLOAT : MAX_POSITION;
  for (int i = 0; i < sum->loaded->count; i++)
    if (llabs(sum->loaded->summands[i].stride) >= most)
      return false;
  return index_fits(sum->known, 1 - most, most - 1);
}

static bool sum_of_arithmetic(Table *sums, const Expr *x, const Sum *zero, Sum *out) {
  const Sum *left = as_sum(sums, x->operands[0]), *right = left ? as_sum(sums, x->operands[1]) : nullptr;
  if (!right)
    return false;
  if (x->opcode != EXPR_MULTIPLY)
    *out = sum_plus_scaled(left, right, x->opcode == EXPR_ADD ? 1 : -1);
  else if (right->known->count || right->loaded->count)
    return false;
  else
    *out = sum_plus_scaled(zero, left, right->known->constant);
  return true;
}

static bool take_apart(Table *sums, const Expr *x, Sum *out) {
  IndexPool *pool = &x->pool->indices;
  bool real = type_is_float(x->type), may_wrap = type_bits(x->type) < 32;
  const Sum zero = {
      .known = index_constant(pool, 0), .loaded = index_constant(pool, 0), .through_float = real};
  *out = zero;
  switch (x->opcode) {
  case EXPR_INDEX: out->known = x->index; return true;
  case EXPR_CONSTANT: {
    double value = real ? x->real : (double)x->integer;
    bool is_position = fabs(value) < MAX_POSITION && value == floor(value);
    out->known = index_constant(pool, is_position ? (int64_t)value : 0);
    return is_position;
  }
  case EXPR_CONVERT: {
    MlirType from = x->operands[0]->type;
    bool keeps_value = real || (!type_is_float(from) && type_bits(from) <= type_bits(x->type));
    const Sum *source = keeps_value ? as_sum(sums, x->operands[0]) : nullptr;
    if (source)
      *out = sum_plus_scaled(&zero, source, 1);
    return source;
  }
  case EXPR_ADD:
  case EXPR_SUBTRACT:
  case EXPR_MULTIPLY: return !may_wrap && sum_of_arithmetic(sums, x, &zero, out);
  default: return false;
  }
}

// Null for a float that is not known to be whole. An integer that cannot be taken apart counts as loaded.
static const Sum *as_sum(Table *sums, const Expr *x) {
  Sum *sum = table_get(sums, x);
  if (sum || type_bits(x->type) == 1)
    return sum;
  sum = NEW(x->pool->arena, Sum, 1);
  if (!take_apart(sums, x, sum) || !is_moderate(sum)) {
    if (type_is_float(x->type))
      return nullptr;
    IndexPool *pool = &x->pool->indices;
    *sum = (Sum){.known = index_constant(pool, 0),
                 .loaded = index_symbol(pool, x, x->uses, (Range){INT32_MIN, INT32_MAX})};
  }
  table_put(sums, x, sum);
  return sum;
}

// The first term is made positive, so that the two ends of an interval hold the same symbol.
static const Index *clamped_total(const Index *loaded) {
  if (!loaded->count)
    return loaded;
  ExprPool *pool = pool_of(loaded);
  int64_t sign = loaded->summands[0].stride > 0 ? 1 : -1;
  const Expr *first = loaded->summands[0].term->symbol;
  bool stands_alone = loaded->count == 1 && loaded->summands[0].stride == sign;
  MlirType type = stands_alone && type_bits(first->type) <= 32 ? pool->i32 : pool->i64;
  const Expr *total = expr_integer(pool, type, 0);
  for (int i = 0; i < loaded->count; i++) {
    const Expr *term = expr_convert(loaded->summands[i].term->symbol, type);
    total = expr_binary(EXPR_ADD, total,
                        expr_with(EXPR_MULTIPLY, term, (double)(sign * loaded->summands[i].stride)));
  }
  return index_scale(index_clamped(total, (Range){-MAX_POSITION, MAX_POSITION}), sign);
}

static const Expr *negated(const Expr *x) {
  return x->opcode == EXPR_XOR && expr_is_true(x->operands[1]) ? x->operands[0] : nullptr;
}

const Index *condition_as_index(const Expr *condition) {
  if (negated(condition)) {
    const Index *opposite = condition_as_index(negated(condition));
    return opposite ? index_plus(index_scale(opposite, -1), -1) : nullptr;
  }
  if (condition->opcode != EXPR_GREATER && condition->opcode != EXPR_GREATER_EQUAL)
    return condition->opcode == EXPR_NONNEGATIVE ? condition->index : nullptr;
  Table sums = {.arena = condition->pool->arena};
  const Sum *left = as_sum(&sums, condition->operands[0]), *right = as_sum(&sums, condition->operands[1]);
  if (!left || !right)
    return nullptr;
  Sum difference = sum_plus_scaled(left, right, -1);
  bool may_round = difference.through_float && left->loaded->count + right->loaded->count > 1;
  if (may_round || !is_moderate(&difference))
    return nullptr;
  return index_plus(index_add(difference.known, clamped_total(difference.loaded)),
                    condition->opcode == EXPR_GREATER ? -1 : 0);
}

static void collect_conditions(const Expr *x, Table *seen, Exprs *found) {
  if (table_get(seen, x))
    return;
  table_put(seen, x, x);
  const Expr *opposite = negated(x), *left = x->operands[0], *right = x->operands[1];
  if (x->opcode == EXPR_AND) {
    collect_conditions(left, seen, found);
    collect_conditions(right, seen, found);
  } else if (opposite && opposite->opcode == EXPR_OR) {
    collect_conditions(expr_not(opposite->operands[0]), seen, found);
    collect_conditions(expr_not(opposite->operands[1]), seen, found);
  } else if (x->opcode == EXPR_EQUAL && type_bits(left->type) > 1) {
    PUSH(seen->arena, *found, expr_binary(EXPR_GREATER_EQUAL, left, right));
    PUSH(seen->arena, *found, expr_binary(EXPR_GREATER_EQUAL, right, left));
  } else {
    PUSH(seen->arena, *found, x);
  }
}

Exprs conditions_of(const Expr *condition) {
  Exprs found = {};
  collect_conditions(condition, &(Table){.arena = condition->pool->arena}, &found);
  return found;
}
