// TOSA's fixed-point arithmetic.
#include "conversion/tosa-to-rock/patterns.h"

#include <math.h>

const Expr *saturated(const Expr *x, MlirType narrow, bool is_unsigned) {
  double span = ldexp(1, type_bits(narrow)), lowest = is_unsigned ? 0 : -span / 2;
  return expr_with(EXPR_MINIMUM, expr_with(EXPR_MAXIMUM, x, lowest), lowest + span - 1);
}

const Expr *scaled(const Expr *x, const Expr *multiplier, const Expr *shift, bool rounds_twice) {
  MlirType i64 = x->pool->i64;
  x = expr_convert(x, i64);
  shift = expr_convert(shift, i64);
  const Expr *half = expr_binary(EXPR_SHIFT_LEFT, expr_like(x, 1), expr_with(EXPR_SUBTRACT, shift, 1));
  if (rounds_twice) {
    const Expr *away =
        expr_select(expr_with(EXPR_GREATER_EQUAL, x, 0), expr_like(x, 1 << 30), expr_like(x, -(1 << 30)));
    half =
        expr_binary(EXPR_ADD, half, expr_select(expr_with(EXPR_GREATER, shift, 31), away, expr_like(x, 0)));
  }
  return expr_binary(
      EXPR_SHIFT_RIGHT,
      expr_binary(EXPR_ADD, expr_binary(EXPR_MULTIPLY, x, expr_convert(multiplier, i64)), half), shift);
}

static const Expr *extended(const Expr *x, bool is_unsigned) {
  return expr_cast(is_unsigned ? EXPR_CONVERT_UNSIGNED : EXPR_CONVERT, x, x->pool->i64);
}

static const Expr *rescale(Site *site) {
  enum { INPUT, MULTIPLIER, SHIFT, INPUT_ZERO, OUTPUT_ZERO };
  bool from_unsigned = mlirBoolAttrGetValue(op_attribute(site->op, "input_unsigned")) ||
                       holds_unsigned(op_operand(site->op, INPUT));
  bool to_unsigned =
      mlirBoolAttrGetValue(op_attribute(site->op, "output_unsigned")) || holds_unsigned(site->write.buffer);
  Coordinates channel = site->shape.rank ? &site->at[site->shape.rank - 1] : &site->write.index;
  const Expr *x = expr_binary(EXPR_SUBTRACT, extended(operand_at(site, INPUT, site->at), from_unsigned),
                              extended(scalar_operand(site, INPUT_ZERO), from_unsigned));
  x = scaled(x, operand_at(site, MULTIPLIER, channel), operand_at(site, SHIFT, channel),
             has_mode(site, "rounding_mode", "#tosa.rounding_mode<DOUBLE_ROUND>"));
  return saturated(expr_binary(EXPR_ADD, x, extended(scalar_operand(site, OUTPUT_ZERO), to_unsigned)),
                   element_type(type_of(site->write.buffer)), to_unsigned);
}

// An i8 picks an entry. An i16 picks two by its high bits, and its low bits say where it lies between them.
static const Expr *table(Site *site) {
  enum { FRACTION_BITS = 7 };
  const Expr *x = operand_at(site, 0, site->at);
  int bits = type_bits(x->type), entries = bits == 8 ? 256 : 513;
  bool takes_its_input = (bits == 8 || bits == 16) && !type_is_float(x->type);
  if (!takes_its_input || element_count(type_of(op_operand(site->op, 1))) != entries)
    return refuse(site, "needs 256 entries for an i8 input, or 513 for an i16");
  MlirType i32 = site->pool->i32;
  int lowest = holds_unsigned(op_operand(site->op, 0)) ? 0 : -(1 << (bits - 1));
  x = expr_with(EXPR_ADD, operand_as(site, 0, x, i32), -lowest);
  if (bits == 8)
    return operand_at_flat(site, 1, index_of_expr(x, (Range){0, entries - 1}));
  const Index *entry = index_of_expr(expr_with(EXPR_SHIFT_RIGHT, x, FRACTION_BITS), (Range){0, entries - 2});
  const Expr *low = operand_as(site, 1, operand_at_flat(site, 1, entry), i32),
             *high = operand_as(site, 1, operand_at_flat(site, 1, index_plus(entry, 1)), i32);
  return expr_binary(EXPR_ADD, expr_with(EXPR_SHIFT_LEFT, low, FRACTION_BITS),
                     expr_binary(EXPR_MULTIPLY, expr_binary(EXPR_SUBTRACT, high, low),
                                 expr_with(EXPR_AND, x, (1 << FRACTION_BITS) - 1)));
}

const Pattern quantized_patterns[] = {
    {"tosa.rescale", .element = rescale},
    {"tosa.table", .element = table},
    {},
};
