#include "scalar/small_floats.h"

#include "scalar/constants.h"
#include "scalar/rewrite.h"

#include <math.h>

enum { F32_FRACTION_BITS = 23, F32_BIAS = 127, F32_EXPONENT_MASK = 0x7f800000, F32_BITS = 32 };

const ElementInfo *small_float_format(MlirType type) {
  ElementType element;
  bool is_small = type_is_float(type) && type_bits(type) <= 8 && element_type_of(type, &element);
  return is_small ? element_info(element) : nullptr;
}

static int sign_of(const ElementInfo *format) { return 1 << (format->bits - 1); }

// The magnitude that a number takes if it is too large.
static int overflowed(const ElementInfo *format) {
  if (format->specials == SPECIALS_IEEE)
    return sign_of(format) - (1 << format->fraction_bits);
  return format->specials == SPECIALS_NAN_AT_NEGATIVE_ZERO ? sign_of(format) : sign_of(format) - 1;
}

static MlirType bits_type(const Expr *x, int bits) { return mlirIntegerTypeGet(x->pool->context, bits); }

// Placed in an f32's fields, the bits are the right number but for the bias, subnormals included.
static const Expr *widen(const Expr *x, const ElementInfo *format) {
  ExprPool *pool = x->pool;
  const Expr *code =
      expr_cast(EXPR_CONVERT_UNSIGNED, expr_cast(EXPR_BITCAST, x, bits_type(x, format->bits)), pool->i32);
  const Expr *magnitude = expr_with(EXPR_AND, code, sign_of(format) - 1);
  const Expr *sign =
      expr_with(EXPR_SHIFT_LEFT, expr_with(EXPR_AND, code, sign_of(format)), F32_BITS - format->bits);
  const Expr *bits = expr_binary(
      EXPR_OR, expr_with(EXPR_SHIFT_LEFT, magnitude, F32_FRACTION_BITS - format->fraction_bits), sign);
  const Expr *value =
      expr_with(EXPR_MULTIPLY, expr_cast(EXPR_BITCAST, bits, pool->f32), ldexp(1, F32_BIAS - format->bias));
  if (format->specials == SPECIALS_NONE)
    return value;
  if (format->specials == SPECIALS_NAN_AT_NEGATIVE_ZERO)
    return expr_select(expr_with(EXPR_EQUAL, code, sign_of(format)), expr_like(value, NAN), value);
  return expr_select(expr_with(EXPR_GREATER_EQUAL, magnitude, overflowed(format)),
                     expr_cast(EXPR_BITCAST, expr_with(EXPR_OR, bits, F32_EXPONENT_MASK), pool->f32), value);
}

// Rounds to nearest even. What is too large becomes infinity, else NaN, else the largest number. A format
// with no NaN takes one as 0.
static const Expr *narrow(const Expr *x, const ElementInfo *format, MlirType type) {
  ExprPool *pool = x->pool;
  const Expr *is_number = expr_binary(EXPR_EQUAL, x, x);
  if (format->specials == SPECIALS_NONE)
    x = expr_select(is_number, x, expr_like(x, 0));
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
                  expr_with(EXPR_MINIMUM, normal, overflowed(format)));
  const Expr *top =
      expr_with(EXPR_SHIFT_RIGHT, expr_cast(EXPR_BITCAST, x, pool->i32), F32_BITS - format->bits);
  const Expr *sign = expr_with(EXPR_AND, top, sign_of(format));
  if (format->specials == SPECIALS_NAN_AT_NEGATIVE_ZERO)
    sign = expr_select(expr_with(EXPR_EQUAL, magnitude, 0), expr_like(sign, 0), sign);
  else if (format->specials != SPECIALS_NONE)
    magnitude = expr_select(is_number, magnitude, expr_like(magnitude, sign_of(format) - 1));
  return expr_cast(EXPR_BITCAST,
                   expr_convert(expr_binary(EXPR_OR, magnitude, sign), bits_type(x, format->bits)), type);
}

const Expr *expand_small_floats(const Expr *x) {
  if (x->opcode != EXPR_CONVERT && x->opcode != EXPR_NARROW)
    return x;
  const Expr *source = x->operands[0];
  const ElementInfo *from = small_float_format(source->type), *to = small_float_format(x->type);
  if (!from && !to)
    return x;
  source = from ? widen(source, from) : expr_convert(source, x->pool->f32);
  return to ? narrow(source, to, x->type) : expr_convert(source, x->type);
}

// Exponent 0 is a subnormal. 255 gives infinity, which times 0 is NaN.
const Expr *power_of_exponent(const Expr *exponent) {
  ExprPool *pool = exponent->pool;
  const Expr *bits =
      expr_with(EXPR_SHIFT_LEFT, expr_cast(EXPR_CONVERT_UNSIGNED, exponent, pool->i32), F32_FRACTION_BITS);
  const Expr *power =
      expr_cast(EXPR_BITCAST, expr_with(EXPR_MAXIMUM, bits, 1 << (F32_FRACTION_BITS - 1)), pool->f32);
  return expr_fma(power, expr_like(power, 0), power);
}

const Expr *exponent_field(const Expr *x) {
  const Expr *bits = expr_cast(EXPR_BITCAST, x, x->pool->i32);
  return expr_with(EXPR_AND, expr_with(EXPR_SHIFT_RIGHT_UNSIGNED, bits, F32_FRACTION_BITS), EXPONENT_OF_NAN);
}

// Adding half a binade rounds. Among the subnormals, 2^-127 is itself that half.
const Expr *nearest_exponent(const Expr *x) {
  enum { HALF = 1 << (F32_FRACTION_BITS - 1) };
  ExprPool *pool = x->pool;
  const Expr *bits = expr_cast(EXPR_BITCAST, expr_unary(EXPR_ABS, expr_convert(x, pool->f32)), pool->i32);
  bits = expr_with(EXPR_MINIMUM, bits, F32_EXPONENT_MASK);
  const Expr *rounded = expr_with(EXPR_SHIFT_RIGHT, expr_with(EXPR_ADD, bits, HALF), F32_FRACTION_BITS);
  const Expr *is_least = expr_binary(EXPR_GREATER, expr_like(bits, 1.5 * HALF), bits);
  return expr_convert(expr_select(is_least, expr_like(bits, 0), rounded), bits_type(x, 8));
}

// Frameworks spell it as exp2, pow or ldexp, which are exact only to the precision of an exponential. The
// least may vanish, and the byte for NaN may overflow, but a graph that gives them other values means those.
static bool is_power_for(double value, int exponent) {
  const double tolerance = 0x1p-15;
  double ratio = ldexp(value, EXPONENT_OF_ONE - exponent);
  if (exponent == EXPONENT_OF_NAN)
    return isnan(ratio) || ratio > 1 - tolerance;
  return fabs(ratio - 1) < tolerance || (exponent == 0 && value == 0);
}

static bool gives_powers(const Expr *x, const Expr *byte) {
  for (int exponent = 0; exponent <= EXPONENT_OF_NAN; exponent++) {
    Rewrite trial = replacing(byte, expr_integer(x->pool, byte->type, exponent));
    const Expr *value = rewrite_expr(&trial, x);
    if (value->opcode != EXPR_CONSTANT || !is_power_for(value->real, exponent))
      return false;
  }
  return true;
}

static bool is_byte(const Expr *x) { return !type_is_float(x->type) && type_bits(x->type) == 8; }

const Expr *exponent_of_power(const Expr *x) {
  Nodes all = {};
  nodes_add(&all, x);
  for (int i = all.nodes.count - 1; i >= 0; i--) {
    const Expr *byte = all.nodes.at[i];
    bool is_loaded = byte->opcode == EXPR_READ || byte->opcode == EXPR_VALUE;
    if (is_byte(byte) && (x == power_of_exponent(byte) || (is_loaded && gives_powers(x, byte))))
      return byte;
  }
  return nullptr;
}
