// Products of floats: when one may join a sum as an fma, and which constant factors it has.
#include "scalar/rewrite.h"

#include <math.h>

static bool is_float_sum(const Expr *x) {
  return (x->opcode == EXPR_ADD || x->opcode == EXPR_SUBTRACT) && type_is_float(x->type);
}

static const Expr *as_fma(const Expr *sum, int side) {
  const Expr *product = sum->operands[side], *factor = product->operands[1],
             *addend = sum->operands[1 - side];
  if (sum->opcode == EXPR_SUBTRACT && side == 0)
    addend = expr_unary(EXPR_NEGATE, addend);
  if (sum->opcode == EXPR_SUBTRACT && side == 1)
    factor = expr_unary(EXPR_NEGATE, factor);
  return expr_fma(product->operands[0], factor, addend);
}

const Expr *expr_contracted(const Expr *x) {
  if (!is_float_sum(x))
    return x;
  bool left = x->operands[0]->opcode == EXPR_MULTIPLY, right = x->operands[1]->opcode == EXPR_MULTIPLY;
  if (left == right)
    return x;
  return as_fma(x, left ? 0 : 1);
}

static bool is_widened_f16(const Expr *x, int depth) {
  if (x->opcode == EXPR_NEGATE && depth)
    return is_widened_f16(x->operands[0], depth - 1);
  if (x->opcode == EXPR_SELECT && depth)
    return is_widened_f16(x->operands[1], depth - 1) && is_widened_f16(x->operands[2], depth - 1);
  return expr_is(x, 0) || (x->opcode == EXPR_CONVERT && mlirTypeIsAF16(x->operands[0]->type));
}

const Expr *expr_contracted_if_exact(const Expr *x) {
  enum { MAX_DEPTH = 4 };
  for (int side = 0; side < 2 && is_float_sum(x); side++) {
    const Expr *term = x->operands[side];
    if (term->opcode == EXPR_MULTIPLY && is_widened_f16(term->operands[0], MAX_DEPTH) &&
        is_widened_f16(term->operands[1], MAX_DEPTH))
      return as_fma(x, side);
  }
  return x;
}

const Expr *without_factors(const Expr *x, double *scale) {
  if (x->opcode != EXPR_MULTIPLY || x->operands[1]->opcode != EXPR_CONSTANT ||
      !isfinite(x->operands[1]->real))
    return x;
  *scale *= x->operands[1]->real;
  return without_factors(x->operands[0], scale);
}

bool may_follow_product(double scale) { return fabs(scale) >= 0x1p-16 && fabs(scale) <= 0x1p16; }
