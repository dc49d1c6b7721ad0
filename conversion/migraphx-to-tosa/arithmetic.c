// Ops on single elements, and reductions. What takes several steps is computed in f32, and rounded once.
#include "conversion/migraphx-to-tosa/migraphx.h"

#include "runtime/element.h"
#include "scalar/constants.h"

#include <math.h>

// The operand, at the result's rank. It must have the result's lengths or 1, and the element type of the
// operand `like`. Null once an error is reported.
static MlirValue operand(Spelling *s, int position, int like) {
  MlirValue x = s->operands.at[position];
  Numbers extents = {};
  bool fits = rank_of(x) <= s->result.rank;
  for (int axis = 0, missing = s->result.rank - rank_of(x); fits && axis < s->result.rank; axis++) {
    PUSH(s->b->arena, extents, axis < missing ? 1 : extent_of(x, axis - missing));
    fits = extents.at[axis] == 1 || extents.at[axis] == s->result.lengths[axis];
  }
  if (!fits)
    return refuse_op(s, "needs the lengths of its result, or 1, in operand %d", position);
  if (!same_type(stated_element(x), stated_element(s->operands.at[like])))
    return refuse_op(s, "needs the same type of elements in operands %d and %d", like, position);
  return reshaped_to(s->b, x, extents);
}

// Gives all operands the result's rank. Those from `first` to `last` must be of one type.
static bool align_operands(Spelling *s, int first, int last) {
  for (int i = 0; i < s->operands.count; i++) {
    bool shares_type = i >= first && i <= last;
    s->operands.at[i] = operand(s, i, shares_type ? first : i);
    if (!s->operands.at[i].ptr)
      return false;
  }
  return true;
}

static MlirValue with_number(Builder *b, const char *name, MlirValue x, double value) {
  return combined(b, name, x, number_like(b, x, value));
}

static MlirValue as_float(Builder *b, MlirValue x) {
  return holds_floats(x) ? widened(b, x) : cast_to(b, x, mlirF32TypeGet(b->context));
}

static MlirValue chosen(Builder *b, MlirValue condition, MlirValue x, MlirValue y, MlirType type) {
  return BUILD(b, "tosa.select", .operands = VALUES(condition, x, y), .type = type);
}

static MlirValue quotient(Builder *b, MlirValue x, MlirValue y) {
  return combined(b, "tosa.mul", x, unary(b, "tosa.reciprocal", y));
}

static MlirValue is_not_zero(Builder *b, MlirValue x) {
  return unary(b, "tosa.logical_not", with_number(b, "tosa.equal", x, 0));
}

static MlirValue plain_unary(Spelling *s) { return unary(s->b, s->tosa, s->operands.at[0]); }

static MlirValue float_unary(Spelling *s) { return unary(s->b, s->tosa, as_float(s->b, s->operands.at[0])); }

static MlirValue square_root(Spelling *s) {
  return unary(s->b, "tosa.reciprocal", unary(s->b, "tosa.rsqrt", as_float(s->b, s->operands.at[0])));
}

static MlirValue negate(Spelling *s) { return with_number(s->b, "tosa.mul", s->operands.at[0], -1); }

static MlirValue relu(Spelling *s) { return with_number(s->b, "tosa.maximum", s->operands.at[0], 0); }

static MlirValue binary(Spelling *s) {
  return align_operands(s, 0, 1) ? combined(s->b, s->tosa, s->operands.at[0], s->operands.at[1])
                                 : (MlirValue){};
}

static MlirValue divide(Spelling *s) {
  if (!align_operands(s, 0, 1))
    return (MlirValue){};
  MlirValue x = s->operands.at[0], y = s->operands.at[1];
  if (holds_floats(x))
    return quotient(s->b, widened(s->b, x), widened(s->b, y));
  bool fits_i32 = is_unsigned(x) ? type_bits(type_of(x)) < 32 : type_bits(type_of(x)) <= 32;
  MlirType wide = integer_type(s->b->context, fits_i32 ? 32 : 64);
  return combined(s->b, "tosa.intdiv", converted(s->b, x, wide), converted(s->b, y, wide));
}

static MlirValue power(Spelling *s) {
  return align_operands(s, 0, 1) ? combined(s->b, "tosa.pow", as_float(s->b, s->operands.at[0]),
                                            as_float(s->b, s->operands.at[1]))
                                 : (MlirValue){};
}

static MlirValue where(Spelling *s) {
  if (!align_operands(s, 1, 2))
    return (MlirValue){};
  MlirType type = mlirRankedTensorTypeGet(s->result.rank, s->result.lengths,
                                          stated_element(s->operands.at[1]), (MlirAttribute){});
  return chosen(s->b, is_not_zero(s->b, s->operands.at[0]), s->operands.at[1], s->operands.at[2], type);
}

static MlirValue clip(Spelling *s) {
  if (!align_operands(s, 0, 2))
    return (MlirValue){};
  return combined(s->b, "tosa.minimum", combined(s->b, "tosa.maximum", s->operands.at[0], s->operands.at[1]),
                  s->operands.at[2]);
}

// A type that holds every integer of x, and the sum of two.
static MlirValue with_room(Builder *b, MlirValue x, int bits) {
  return converted(b, x, integer_type(b->context, bits < 32 ? 32 : 64));
}

static MlirValue clamped(Builder *b, MlirValue x, double low, double high) {
  return with_number(b, "tosa.minimum", with_number(b, "tosa.maximum", x, low), high);
}

// Clamps a wide x to the range of `element`. Floats of 16 bits overflow as they do in any other op, since an
// attention would not be recognised through a clamp.
static MlirValue saturated(Builder *b, MlirValue x, MlirType element) {
  ElementType type;
  int bits = type_bits(element);
  bool is_small = mlirTypeIsAFloat(element) ? bits <= 8 && !mlirTypeIsAFloat8E8M0FNU(element)
                                            : bits < type_bits(type_of(x));
  if (!is_small || !element_type_of(element, &type))
    return x;
  if (mlirTypeIsAFloat(element))
    return clamped(b, x, -element_largest(type), element_largest(type));
  if (mlirIntegerTypeIsUnsigned(element))
    return clamped(b, x, 0, ldexp(1, bits) - 1);
  return clamped(b, x, -ldexp(1, bits - 1), ldexp(1, bits - 1) - 1);
}

static MlirValue convert(Spelling *s) {
  enum { TO_BOOL = 0 };
  Builder *b = s->b;
  MlirValue x = s->operands.at[0];
  MlirType to = s->result.element;
  MlirAttribute target = op_attribute(s->op, "target_type");
  if (target.ptr && mlirAttributeIsAInteger(target) && mlirIntegerAttrGetValueInt(target) == TO_BOOL &&
      !mlirTypeIsAFloat(to))
    return is_not_zero(b, x);
  if (mlirTypeIsAFloat(to))
    return type_bits(to) > 8 ? x : saturated(b, as_float(b, x), to);
  if (!holds_floats(x))
    return saturated(b, with_room(b, x, type_bits(type_of(x))), to);
  x = widened(b, x); // tosa.cast saturates, but rounds
  return chosen(b, with_number(b, "tosa.greater", x, 0), unary(b, "tosa.floor", x), unary(b, "tosa.ceil", x),
                type_of(x));
}

static MlirValue quantize(Spelling *s) {
  Builder *b = s->b;
  if (!align_operands(s, 0, 0))
    return (MlirValue){};
  MlirType to = s->result.element;
  MlirValue x = quotient(b, as_float(b, s->operands.at[0]), as_float(b, s->operands.at[1]));
  if (!mlirTypeIsAFloat(to)) {
    double most = ldexp(1, type_bits(to) < 32 ? 24 : 40); // beyond the type's range, whatever is added
    x = with_room(b, clamped(b, x, -most, most), type_bits(to));
  }
  if (s->operands.count > 2)
    x = combined(b, "tosa.add", x, converted(b, s->operands.at[2], stated_element(x)));
  return saturated(b, x, to);
}

static MlirValue dequantize(Spelling *s) {
  Builder *b = s->b;
  if (!align_operands(s, 0, 0))
    return (MlirValue){};
  MlirValue x = s->operands.at[0];
  if (s->operands.count > 2) {
    x = holds_floats(x) || holds_floats(s->operands.at[2]) ? as_float(b, x)
                                                           : with_room(b, x, type_bits(type_of(x)));
    x = combined(b, "tosa.sub", x, converted(b, s->operands.at[2], stated_element(x)));
  }
  MlirValue scale = as_float(b, s->operands.at[1]);
  return combined(b, "tosa.mul", converted(b, x, stated_element(scale)), scale);
}

static MlirValue reduced(Builder *b, const char *name, MlirValue x, int axis) {
  return BUILD(b, name, .operands = VALUES(x), .type = with_extent(b, type_of(x), axis, 1),
               .attributes = {{"axis", integer_attribute(b->context, 32, axis)}});
}

static MlirValue reduce_axes(Spelling *s, MlirValue x) {
  Numbers axes = listed_numbers(s, "axes");
  for (int i = 0; i < axes.count; i++) {
    int axis = axis_among(axes.at[i], rank_of(x));
    if (axis < 0)
      return refuse_op(s, "has no axis %ld", (long)axes.at[i]);
    x = reduced(s->b, s->tosa, x, axis);
  }
  return x;
}

static MlirValue reduce(Spelling *s) { return reduce_axes(s, widened(s->b, s->operands.at[0])); }

static MlirValue mean(Spelling *s) {
  MlirValue x = s->operands.at[0],
            sum = reduce_axes(s, holds_floats(x) ? widened(s->b, x) : with_room(s->b, x, 32));
  if (!sum.ptr)
    return sum;
  double terms = (double)element_count(type_of(x)) / (double)element_count(type_of(sum));
  return holds_floats(x) ? with_number(s->b, "tosa.mul", sum, 1 / terms)
                         : with_number(s->b, "tosa.intdiv", sum, terms);
}

static MlirValue softmax(Spelling *s) {
  Builder *b = s->b;
  MlirValue x = as_float(b, s->operands.at[0]);
  int axis = axis_among(op_integer(s->op, "axis"), rank_of(x));
  if (axis < 0)
    return refuse_op(s, "has no axis %ld", (long)op_integer(s->op, "axis"));
  MlirValue weights =
      unary(b, "tosa.exp", combined(b, "tosa.sub", x, reduced(b, "tosa.reduce_max", x, axis)));
  return quotient(b, weights, reduced(b, "tosa.reduce_sum", weights, axis));
}

const SpellingRow arithmetic_spellings[] = {
    {"abs", plain_unary, "tosa.abs"},
    {"ceil", float_unary, "tosa.ceil"},
    {"floor", float_unary, "tosa.floor"},
    {"erf", float_unary, "tosa.erf"},
    {"exp", float_unary, "tosa.exp"},
    {"log", float_unary, "tosa.log"},
    {"recip", float_unary, "tosa.reciprocal"},
    {"rsqrt", float_unary, "tosa.rsqrt"},
    {"sigmoid", float_unary, "tosa.sigmoid"},
    {"tanh", float_unary, "tosa.tanh"},
    {"sqrt", .spell = square_root},
    {"neg", .spell = negate},
    {"relu", .spell = relu},
    {"add", binary, "tosa.add"},
    {"sub", binary, "tosa.sub"},
    {"mul", binary, "tosa.mul"},
    {"greater", binary, "tosa.greater"},
    {"equal", binary, "tosa.equal"},
    {"div", .spell = divide},
    {"pow", .spell = power},
    {"where", .spell = where},
    {"clip", .spell = clip},
    {"convert", .spell = convert},
    {"quantizelinear", .spell = quantize},
    {"dequantizelinear", .spell = dequantize},
    {"reduce_sum", reduce, "tosa.reduce_sum"},
    {"reduce_max", reduce, "tosa.reduce_max"},
    {"reduce_mean", mean, "tosa.reduce_sum"},
    {"softmax", .spell = softmax},
    {},
};
