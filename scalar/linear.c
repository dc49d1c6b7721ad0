#include "scalar/linear.h"

#include <math.h>

enum { MAX_POSITION = 1 << 27, MAX_EXACT_FLOAT = 1 << 24 };

// A whole number as an index, or null.
static const Index *as_sum(const Expr *x) {
  const Expr *left = x->operands[0], *right = x->operands[1];
  bool real = type_is_float(x->type), wide = type_bits(x->type) >= 32; // narrower integers may wrap
  if (x->opcode == EXPR_INDEX)
    return x->index;
  if (x->opcode == EXPR_CONSTANT) {
    double value = real ? x->real : (double)x->integer;
    bool exact = fabs(value) < (real ? MAX_EXACT_FLOAT : MAX_POSITION) && value == floor(value);
    return exact ? index_constant(&x->pool->indices, (int64_t)value) : nullptr;
  }
  if (x->opcode == EXPR_CONVERT && (real || (wide && !type_is_float(left->type))))
    return as_sum(left);
  if (wide && (x->opcode == EXPR_ADD || x->opcode == EXPR_SUBTRACT ||
               (x->opcode == EXPR_MULTIPLY && right->opcode == EXPR_CONSTANT))) {
    const Index *a = as_sum(left), *b = a ? as_sum(right) : nullptr;
    if (b)
      return x->opcode == EXPR_MULTIPLY ? index_scale(a, b->constant)
                                        : index_add_scaled(a, b, x->opcode == EXPR_ADD ? 1 : -1);
  }
  if (real || type_bits(x->type) == 1)
    return nullptr;
  return index_clamped(wide ? x : expr_convert(x, x->pool->i32), (Range){-MAX_POSITION, MAX_POSITION});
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
  const Index *left = as_sum(condition->operands[0]), *right = as_sum(condition->operands[1]);
  return left && right ? index_plus(index_subtract(left, right), condition->opcode == EXPR_GREATER ? -1 : 0)
                       : nullptr;
}

static void collect_conditions(const Expr *x, Exprs *found) {
  const Expr *opposite = negated(x);
  for (int i = 0; i < 2; i++)
    if (x->opcode == EXPR_AND)
      collect_conditions(x->operands[i], found);
    else if (opposite && opposite->opcode == EXPR_OR)
      collect_conditions(expr_not(opposite->operands[i]), found);
    else if (x->opcode == EXPR_EQUAL && type_bits(x->operands[0]->type) > 1)
      PUSH(x->pool->arena, *found, expr_binary(EXPR_GREATER_EQUAL, x->operands[i], x->operands[!i]));
    else if (i == 0)
      PUSH(x->pool->arena, *found, x);
}

Exprs conditions_of(const Expr *condition) {
  Exprs found = {};
  collect_conditions(condition, &found);
  return found;
}
