// Ops that compute each element from the same element of their operands.
#include "conversion/tosa-to-rock/patterns.h"

#include "scalar/small_floats.h"

#include <math.h>

static const Expr *input(Site *site, int operand) {
  return operand_value(site, operand, operand_at(site, operand, site->at));
}
static MlirType result_type(const Site *site) { return element_type(type_of(op_result(site->op, 0))); }

// The chips have transcendental functions only in f32, so an f64 has no more than that precision after one.
static const Expr *function_of(Opcode opcode, const Expr *x) {
  bool is_transcendental = opcode >= EXPR_RSQRT;
  return expr_convert(expr_unary(opcode, is_transcendental ? expr_convert(x, x->pool->f32) : x), x->type);
}

static const Expr *unary(Site *site) { return function_of(site->opcode, input(site, 0)); }
static const Expr *binary(Site *site) { return expr_binary(site->opcode, input(site, 0), input(site, 1)); }
// It counts in the stored width, which an unsigned value is computed beyond.
static const Expr *leading_zeros(Site *site) {
  return expr_unary(EXPR_LEADING_ZEROS, operand_at(site, 0, site->at));
}

static const Expr *invert(Site *site) { return expr_not(input(site, 0)); }

static const Expr *choose(Site *site) {
  const Expr *chosen = expr_select(input(site, 0), input(site, 1), input(site, 2));
  return holds_exponents(site->write.buffer) ? nearest_exponent(chosen) : chosen;
}

static const Expr *one_over(const Expr *x) { return expr_binary(EXPR_DIVIDE, expr_like(x, 1), x); }
static const Expr *reciprocal(Site *site) { return one_over(input(site, 0)); }

static const Expr *extreme(Site *site) {
  return expr_binary(with_nan_mode(site, site->opcode, result_type(site)), input(site, 0), input(site, 1));
}

static const Expr *sigmoid(Site *site) {
  return one_over(expr_with(EXPR_ADD, function_of(EXPR_EXP, expr_unary(EXPR_NEGATE, input(site, 0))), 1));
}

static const Expr *bound(Site *site, const char *name, MlirType type) {
  MlirAttribute value = op_attribute(site->op, name);
  if (type_is_float(type))
    return expr_real(site->pool, type, mlirFloatAttrGetValueDouble(value));
  if (holds_unsigned(site->write.buffer))
    return expr_integer(site->pool, type, (int64_t)mlirIntegerAttrGetValueUInt(value));
  return expr_integer(site->pool, type, mlirIntegerAttrGetValueSInt(value));
}

static const Expr *clamp(Site *site) {
  const Expr *x = input(site, 0);
  x = expr_binary(with_nan_mode(site, EXPR_MAXIMUM, x->type), x, bound(site, "min_val", x->type));
  return expr_binary(with_nan_mode(site, EXPR_MINIMUM, x->type), x, bound(site, "max_val", x->type));
}

static const Expr *negate(Site *site) {
  const Expr *x = input(site, 0);
  if (type_is_float(x->type))
    return expr_unary(EXPR_NEGATE, x);
  if (type_bits(result_type(site)) >= 32) // only narrow integers have zero points
    return expr_binary(EXPR_SUBTRACT, expr_like(x, 0), x);
  MlirType wide = site->pool->i32;
  const Expr *zeros = expr_binary(EXPR_ADD, operand_as(site, 0, scalar_operand(site, 1), wide),
                                  operand_as(site, 0, scalar_operand(site, 2), wide));
  return saturated(expr_binary(EXPR_SUBTRACT, zeros, expr_convert(x, wide)), result_type(site),
                   holds_unsigned(site->write.buffer));
}

// Adds the last bit that is shifted out, which rounds half up.
static const Expr *shift_right_rounding(const Expr *x, const Expr *shift) {
  const Expr *before_last = expr_with(EXPR_MAXIMUM, expr_with(EXPR_SUBTRACT, shift, 1), 0);
  const Expr *half = expr_with(EXPR_AND, expr_binary(EXPR_SHIFT_RIGHT, x, before_last), 1);
  return expr_binary(EXPR_ADD, expr_binary(EXPR_SHIFT_RIGHT, x, shift),
                     expr_select(expr_with(EXPR_GREATER, shift, 0), half, expr_like(x, 0)));
}

static const Expr *shift_right(Site *site) {
  bool rounds = mlirBoolAttrGetValue(op_attribute(site->op, "round"));
  return rounds ? shift_right_rounding(input(site, 0), input(site, 1)) : binary(site);
}

static const Expr *multiply(Site *site) {
  const Expr *shift = scalar_operand(site, 2);
  if (type_is_float(result_type(site)))
    return binary(site);
  MlirType type = expr_is(shift, 0) ? result_type(site) : site->pool->i64;
  const Expr *product =
      expr_binary(EXPR_MULTIPLY, expr_convert(input(site, 0), type), expr_convert(input(site, 1), type));
  return shift_right_rounding(product, expr_convert(shift, type));
}

static const Expr *whole_power(const Expr *x, int exponent) {
  if (exponent == 0)
    return expr_like(x, 1);
  if (exponent < 0)
    return one_over(whole_power(x, -exponent));
  const Expr *root = whole_power(x, exponent / 2), *square = expr_binary(EXPR_MULTIPLY, root, root);
  return exponent % 2 ? expr_binary(EXPR_MULTIPLY, square, x) : square;
}

static const Expr *is_whole(const Expr *x) { return expr_binary(EXPR_EQUAL, x, expr_unary(EXPR_FLOOR, x)); }

// Unlike x < 0, this holds for -0.
static const Expr *has_minus_sign(const Expr *x) {
  const Expr *bits = expr_cast(EXPR_BITCAST, x, integer_type(x->pool->context, type_bits(x->type)));
  return expr_binary(EXPR_GREATER, expr_like(bits, 0), bits);
}

// As C's pow. A finite negative base has a power only for a whole exponent, and keeps its sign only for an
// odd one.
static const Expr *any_power(const Expr *x, const Expr *y) {
  const Expr *has_power = expr_binary(EXPR_OR, is_whole(y), expr_with(EXPR_EQUAL, x, -INFINITY));
  const Expr *base = expr_select(has_power, expr_unary(EXPR_ABS, x), x);
  const Expr *is_one = expr_binary(EXPR_OR, expr_with(EXPR_EQUAL, y, 0), expr_with(EXPR_EQUAL, base, 1));
  const Expr *size = function_of(EXPR_EXP, expr_binary(EXPR_MULTIPLY, function_of(EXPR_LOG, base), y));
  size = expr_select(is_one, expr_like(x, 1), size);
  const Expr *is_odd = expr_and(is_whole(y), expr_not(is_whole(expr_with(EXPR_MULTIPLY, y, 0.5))));
  return expr_select(expr_and(has_minus_sign(x), is_odd), expr_unary(EXPR_NEGATE, size), size);
}

static const Expr *power(Site *site) {
  enum { MAX_MULTIPLIED_EXPONENT = 16 };
  const Expr *x = input(site, 0), *y = input(site, 1);
  if (y->opcode == EXPR_CONSTANT && fabs(y->real) <= MAX_MULTIPLIED_EXPONENT && y->real == floor(y->real))
    return whole_power(x, (int)y->real);
  if (expr_is(y, -0.5))
    return function_of(EXPR_RSQRT, x);
  if (expr_is(y, 0.5))
    return one_over(function_of(EXPR_RSQRT, x));
  if (expr_is(x, 2))
    return function_of(EXPR_EXP2, y);
  return any_power(x, y);
}

static const Expr *nearest_unsigned(const Expr *x, MlirType type) {
  x = expr_with(EXPR_MAXIMUM_NUMBER, expr_unary(EXPR_ROUND, x), 0);
  x = expr_with(EXPR_MINIMUM_NUMBER, x, 0x1p32);
  return saturated(expr_convert(x, x->pool->i64), type, true);
}

// The largest i32 is no f32, so the upper end is a select rather than a clamp.
static const Expr *nearest_signed(const Expr *x, MlirType type) {
  double limit = ldexp(1, type_bits(type) - 1);
  x = expr_with(EXPR_MAXIMUM_NUMBER, expr_unary(EXPR_ROUND, x), -limit);
  const Expr *overflows = expr_with(EXPR_GREATER_EQUAL, x, limit);
  const Expr *largest = reduction_identity(x->pool, EXPR_MINIMUM, type);
  return expr_select(overflows, largest, expr_convert(x, type));
}

static const Expr *cast(Site *site) {
  const Expr *x = input(site, 0);
  MlirType type = result_type(site);
  if (holds_exponents(site->write.buffer))
    return nearest_exponent(x);
  if (type_bits(type) == 1)
    return expr_not(expr_with(EXPR_EQUAL, x, 0));
  if (is_narrow_float(type) && op_attribute(site->op, MUST_ROUND).ptr)
    return expr_narrow(x, type, (MlirValue){});
  if (!type_is_float(x->type) || type_is_float(type))
    return x;
  return holds_unsigned(site->write.buffer) ? nearest_unsigned(x, type) : nearest_signed(x, type);
}

const Pattern elementwise_patterns[] = {
    {"tosa.abs", unary, EXPR_ABS},
    {"tosa.ceil", unary, EXPR_CEIL},
    {"tosa.cos", unary, EXPR_COS},
    {"tosa.erf", unary, EXPR_ERF},
    {"tosa.exp", unary, EXPR_EXP},
    {"tosa.floor", unary, EXPR_FLOOR},
    {"tosa.log", unary, EXPR_LOG},
    {"tosa.rsqrt", unary, EXPR_RSQRT},
    {"tosa.sin", unary, EXPR_SIN},
    {"tosa.tanh", unary, EXPR_TANH},
    {"tosa.add", binary, EXPR_ADD},
    {"tosa.sub", binary, EXPR_SUBTRACT},
    {"tosa.intdiv", binary, EXPR_DIVIDE},
    {"tosa.bitwise_and", binary, EXPR_AND},
    {"tosa.bitwise_or", binary, EXPR_OR},
    {"tosa.bitwise_xor", binary, EXPR_XOR},
    {"tosa.logical_and", binary, EXPR_AND},
    {"tosa.logical_or", binary, EXPR_OR},
    {"tosa.logical_xor", binary, EXPR_XOR},
    {"tosa.logical_left_shift", binary, EXPR_SHIFT_LEFT},
    {"tosa.logical_right_shift", binary, EXPR_SHIFT_RIGHT_UNSIGNED},
    {"tosa.equal", binary, EXPR_EQUAL},
    {"tosa.greater", binary, EXPR_GREATER},
    {"tosa.greater_equal", binary, EXPR_GREATER_EQUAL},
    {"tosa.maximum", extreme, EXPR_MAXIMUM},
    {"tosa.minimum", extreme, EXPR_MINIMUM},
    {"tosa.mul", multiply, EXPR_MULTIPLY},
    {"tosa.arithmetic_right_shift", shift_right, EXPR_SHIFT_RIGHT},
    {"tosa.bitwise_not", .element = invert},
    {"tosa.logical_not", .element = invert},
    {"tosa.cast", .element = cast},
    {"tosa.clamp", .element = clamp},
    {"tosa.clz", .element = leading_zeros},
    {"tosa.negate", .element = negate},
    {"tosa.pow", .element = power},
    {"tosa.reciprocal", .element = reciprocal},
    {"tosa.select", .element = choose},
    {"tosa.sigmoid", .element = sigmoid},
    {},
};
