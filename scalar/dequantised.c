#include "scalar/dequantised.h"

#include "scalar/exact.h"
#include "scalar/small_floats.h"

enum { MAX_DEPTH = 8 };

static const Expr *as_f32(const Expr *x) { return expr_convert(x, x->pool->f32); }

static bool find_code(const Expr *x, bool is_signed, Dequantised *out) {
  *out = (Dequantised){.format = type_is_float(x->type) ? x->type : (MlirType){}};
  bool found = find_field(x, is_signed, &out->code);
  out->offset = expr_real(x->pool, x->pool->f32, out->code.bias);
  return found;
}

static bool add(Dequantised *d, const Expr *term) {
  const Expr **sum = d->scale ? &d->addend : &d->offset;
  *sum = *sum ? expr_binary(EXPR_ADD, *sum, term) : term;
  return true;
}

static bool multiply(Dequantised *d, const Expr *factor) {
  d->scale = d->scale ? expr_binary(EXPR_MULTIPLY, d->scale, factor) : factor;
  return !d->addend;
}

static bool never_wraps(const Expr *sum) {
  Range whole, a, b;
  if (!whole_range(sum, &whole) || !whole_range(sum->operands[0], &a) || !whole_range(sum->operands[1], &b))
    return false;
  if (sum->opcode == EXPR_SUBTRACT)
    b = (Range){-b.high, -b.low};
  return whole.low == a.low + b.low && whole.high == a.high + b.high;
}

static bool find(const Expr *x, int depth, Dequantised *out);

static bool find_in_conversion(const Expr *x, int depth, Dequantised *out) {
  const Expr *source = x->operands[0];
  bool keeps_value = type_is_float(x->type)
                         ? type_bits(x->type) >= 32 || is_exact_in(source, x->type)
                         : !type_is_float(source->type) && type_bits(x->type) > type_bits(source->type);
  if (!keeps_value)
    return false;
  if (x->opcode != EXPR_CONVERT_UNSIGNED)
    return find(source, depth, out);
  Range range;
  return find_code(source, false, out) ||
         (whole_range(source, &range) && range.low >= 0 && find(source, depth, out));
}

static bool find_in_sum(const Expr *x, int depth, Dequantised *out) {
  if (!type_is_float(x->type) && !never_wraps(x))
    return false;
  const Expr *left = x->operands[0], *right = x->operands[1];
  if (x->opcode == EXPR_SUBTRACT)
    return find(left, depth, out) && add(out, expr_unary(EXPR_NEGATE, as_f32(right)));
  if (find(left, depth, out))
    return add(out, as_f32(right));
  return find(right, depth, out) && add(out, as_f32(left));
}

static bool find_in_product(const Expr *x, int depth, Dequantised *out) {
  for (int side = 0; side < 2 && type_is_float(x->type); side++)
    if (find(x->operands[side], depth, out))
      return multiply(out, x->operands[1 - side]) && (x->opcode != EXPR_FMA || add(out, x->operands[2]));
  return false;
}

static bool find(const Expr *x, int depth, Dequantised *out) {
  const ElementInfo *format = small_float_format(x->type);
  if (format)
    return find_code(x, false, out) && out->code.width == format->bits;
  if (!type_is_float(x->type) && find_code(x, true, out))
    return true;
  bool converts = x->opcode == EXPR_CONVERT || x->opcode == EXPR_CONVERT_UNSIGNED || x->opcode == EXPR_NARROW;
  if (depth-- == 0 || (type_is_float(x->type) && !converts && type_bits(x->type) != 32))
    return false;
  if (converts)
    return find_in_conversion(x, depth, out);
  if (x->opcode == EXPR_ADD || x->opcode == EXPR_SUBTRACT)
    return find_in_sum(x, depth, out);
  return (x->opcode == EXPR_MULTIPLY || x->opcode == EXPR_FMA) && find_in_product(x, depth, out);
}

bool find_dequantised(const Expr *x, Dequantised *out) { return find(x, MAX_DEPTH, out); }
