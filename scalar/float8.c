#include "scalar/float8.h"

#include "scalar/constants.h"

#include <math.h>

enum {
  F32_FRACTION_BITS = 23,
  F32_BIAS = 127,
  F32_EXPONENT_MASK = 0x7f800000,
  SIGN = 0x80,
  MAGNITUDE = 0x7f
};

static const ElementInfo *float8_format(MlirType type) {
  ElementType element;
  return type_is_float(type) && type_bits(type) == 8 && element_type_of(type, &element)
             ? element_info(element)
             : nullptr;
}

static int first_special(const ElementInfo *format) {
  static const int all_ones[] = {[SPECIALS_NAN_AT_TOP] = MAGNITUDE, [SPECIALS_NAN_AT_NEGATIVE_ZERO] = SIGN};
  return format->specials == SPECIALS_IEEE ? SIGN - (1 << format->fraction_bits) : all_ones[format->specials];
}

// Placed in an f32's fields, the bits are the right number but for the bias, subnormals included.
static const Expr *widen(const Expr *x, const ElementInfo *format) {
  ExprPool *pool = x->pool;
  const Expr *byte = expr_cast(EXPR_CONVERT_UNSIGNED,
                               expr_cast(EXPR_BITCAST, x, mlirIntegerTypeGet(pool->context, 8)), pool->i32);
  const Expr *magnitude = expr_with(EXPR_AND, byte, MAGNITUDE);
  const Expr *bits =
      expr_binary(EXPR_OR, expr_with(EXPR_SHIFT_LEFT, magnitude, F32_FRACTION_BITS - format->fraction_bits),
                  expr_with(EXPR_SHIFT_LEFT, expr_with(EXPR_AND, byte, SIGN), 24));
  const Expr *value =
      expr_with(EXPR_MULTIPLY, expr_cast(EXPR_BITCAST, bits, pool->f32), ldexp(1, F32_BIAS - format->bias));
  if (format->specials == SPECIALS_NAN_AT_NEGATIVE_ZERO)
    return expr_select(expr_with(EXPR_EQUAL, byte, SIGN), expr_like(value, NAN), value);
  return expr_select(expr_with(EXPR_GREATER_EQUAL, magnitude, first_special(format)),
                     expr_cast(EXPR_BITCAST, expr_with(EXPR_OR, bits, F32_EXPONENT_MASK), pool->f32), value);
}

// Rounds to nearest even. What is too large becomes infinity, or NaN in a format that has none.
static const Expr *narrow(const Expr *x, const ElementInfo *format, MlirType type) {
  ExprPool *pool = x->pool;
  int dropped = F32_FRACTION_BITS - format->fraction_bits;
  const Expr *size = expr_unary(EXPR_ABS, x), *bits = expr_cast(EXPR_BITCAST, size, pool->i32);
  const Expr *odd = expr_with(EXPR_AND, expr_with(EXPR_SHIFT_RIGHT, bits, dropped), 1);
  const Expr *rebiased =
      expr_with(EXPR_ADD, bits, (1 << (dropped - 1)) - 1 - ((F32_BIAS - format->bias) << F32_FRACTION_BITS));
  const Expr *normal = expr_with(EXPR_SHIFT_RIGHT, expr_binary(EXPR_ADD, rebiased, odd), dropped);
  const Expr *steps = expr_with(EXPR_MULTIPLY, size, ldexp(1, format->bias - 1 + format->fraction_bits));
  const Expr *magnitude =
      expr_select(expr_binary(EXPR_GREATER, expr_like(x, ldexp(1, 1 - format->bias)), size),
                  expr_convert(expr_unary(EXPR_ROUND, steps), pool->i32),
                  expr_with(EXPR_MINIMUM, normal, first_special(format)));
  const Expr *sign =
      expr_with(EXPR_AND, expr_with(EXPR_SHIFT_RIGHT, expr_cast(EXPR_BITCAST, x, pool->i32), 24), SIGN);
  if (format->specials == SPECIALS_NAN_AT_NEGATIVE_ZERO)
    sign = expr_select(expr_with(EXPR_EQUAL, magnitude, 0), expr_like(sign, 0), sign);
  else
    magnitude = expr_select(expr_binary(EXPR_EQUAL, x, x), magnitude, expr_like(magnitude, MAGNITUDE));
  return expr_cast(EXPR_BITCAST,
                   expr_convert(expr_binary(EXPR_OR, magnitude, sign), mlirIntegerTypeGet(pool->context, 8)),
                   type);
}

const Expr *expand_float8(const Expr *x) {
  if (x->opcode != EXPR_CONVERT && x->opcode != EXPR_NARROW)
    return x;
  const Expr *source = x->operands[0];
  const ElementInfo *from = float8_format(source->type), *to = float8_format(x->type);
  if (!from && !to)
    return x;
  source = from ? widen(source, from) : expr_convert(source, x->pool->f32);
  return to ? narrow(source, to, x->type) : expr_convert(source, x->type);
}
