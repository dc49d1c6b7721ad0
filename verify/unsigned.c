// Upstream extends, orders and saturates unsigned numbers as if they had a sign. So an op on them is repeated
// on wider, signed numbers.
#include "verify/rewrites.h"

#include "support/tosa.h"

static int64_t all_ones(MlirType type) { return (int64_t)(UINT64_MAX >> (64 - type_bits(type))); }

// Upstream cannot cast between integers that differ only in their sign.
static MlirValue converted(Builder *b, MlirValue x, MlirType element) {
  bool only_sign_differs =
      !same_type(stated_element(x), element) && same_type(element_type(type_of(x)), element_type(element));
  return cast_to(b, only_sign_differs ? cast_to(b, x, integer_type(b->context, 64)) : x, element);
}

static MlirValue extended(Builder *b, MlirValue x, int bits) {
  MlirValue wide = converted(b, x, integer_type(b->context, bits));
  if (!is_unsigned(x) || type_bits(type_of(x)) >= bits)
    return wide;
  return build_binary(b, "tosa.bitwise_and", wide, filled_like(b, wide, all_ones(type_of(x))));
}

static MlirValue saturated(Builder *b, MlirValue x, MlirValue like) {
  int64_t largest = is_unsigned(like) ? all_ones(type_of(like)) : all_ones(type_of(like)) / 2;
  return clamp(b, x, integer_like(x, is_unsigned(like) ? 0 : -largest - 1), integer_like(x, largest));
}

// A zero point, in the type and the rank of x.
static MlirValue offset_for(Builder *b, MlirValue x, MlirValue zero_point) {
  int64_t *ones = NEW(b->arena, int64_t, rank_of(x));
  for (int i = 0; i < rank_of(x); i++)
    ones[i] = 1;
  return reshaped(b, extended(b, zero_point, type_bits(type_of(x))), rank_of(x), ones);
}

static MlirValue centred(Builder *b, MlirValue x, MlirValue zero_point, int bits) {
  x = extended(b, x, bits);
  return build_binary(b, "tosa.sub", x, offset_for(b, x, zero_point));
}

static MlirValue no_offset(Builder *b, MlirValue zero_point, int bits) {
  return filled_like(b, converted(b, zero_point, integer_type(b->context, bits)), 0);
}

static MlirValue repeated_in(Builder *b, MlirOperation op, Values operands, int bits) {
  return repeated(b, op, operands,
                  with_element(b, type_of(op_result(op, 0)), integer_type(b->context, bits)));
}

static Values first_extended(Builder *b, MlirOperation op, int count, int bits) {
  Values operands = operands_of(b->arena, op);
  for (int i = 0; i < count && i < operands.count; i++)
    operands.at[i] = extended(b, operands.at[i], bits);
  return operands;
}

static MlirValue arithmetic(Builder *b, MlirOperation op) {
  return repeated_in(b, op, first_extended(b, op, 2, 64), 64);
}

// Its result is a truth or a position.
static MlirValue comparison(Builder *b, MlirOperation op) {
  return repeated(b, op, first_extended(b, op, 2, 64), type_of(op_result(op, 0)));
}

static MlirValue cast(Builder *b, MlirOperation op) {
  MlirValue x = op_operand(op, 0);
  return type_is_float(type_of(x)) ? saturated(b, extended(b, x, 64), op_result(op, 0)) : extended(b, x, 64);
}

static MlirValue clamped(Builder *b, MlirOperation op) {
  MlirValue x = extended(b, op_operand(op, 0), 64);
  return clamp(b, x, integer_like(x, (int64_t)mlirIntegerAttrGetValueUInt(op_attribute(op, "min_val"))),
               integer_like(x, (int64_t)mlirIntegerAttrGetValueUInt(op_attribute(op, "max_val"))));
}

static MlirValue negated(Builder *b, MlirOperation op) {
  MlirValue x = centred(b, op_operand(op, 0), op_operand(op, 1), 64);
  x = BUILD(b, "tosa.sub", .operands = VALUES(offset_for(b, x, op_operand(op, 2)), x), .type = type_of(x));
  return type_bits(type_of(op_result(op, 0))) < 32 ? saturated(b, x, op_result(op, 0)) : x;
}

// Upstream's shift of a product works on i32 alone.
static MlirValue multiplied(Builder *b, MlirOperation op) {
  Values operands = first_extended(b, op, 2, 64);
  MlirValue shift = operands.at[2];
  operands.at[2] = filled_like(b, shift, 0);
  MlirValue product = repeated_in(b, op, operands, 64);
  return BUILD(b, "tosa.arithmetic_right_shift", .operands = VALUES(product, offset_for(b, product, shift)),
               .type = type_of(product), .attributes = {{"round", mlirBoolAttrGet(b->context, true)}});
}

// A matmul or a convolution. The zero points of its two factors are its last operands.
static MlirValue sum_of_products(Builder *b, MlirOperation op) {
  Values operands = operands_of(b->arena, op);
  int zero_points = operands.count - 2;
  for (int i = 0; i < 2; i++) {
    operands.at[i] = centred(b, operands.at[i], operands.at[zero_points + i], 64);
    operands.at[zero_points + i] = no_offset(b, operands.at[zero_points + i], 64);
  }
  for (int bias = 2; bias < zero_points; bias++)
    operands.at[bias] = extended(b, operands.at[bias], 64);
  if (op_attribute(op, "acc_type").ptr)
    op_set_attribute(op, "acc_type", mlirTypeAttrGet(integer_type(b->context, 64)));
  return repeated_in(b, op, operands, 64);
}

static MlirValue averaged(Builder *b, MlirOperation op) {
  MlirValue x = centred(b, op_operand(op, 0), op_operand(op, 1), 32),
            none = no_offset(b, op_operand(op, 1), 32);
  x = extended(b, repeated_in(b, op, VALUES(x, none, none), 32), 64);
  return saturated(b, build_binary(b, "tosa.add", x, offset_for(b, x, op_operand(op, 2))), op_result(op, 0));
}

// A bilinear result must be wider than its input.
static MlirValue resized(Builder *b, MlirOperation op) {
  bool is_bilinear = mlirAttributeEqual(op_attribute(op, "mode"),
                                        parse_attribute(b->context, "#tosa.resize_mode<BILINEAR>"));
  return repeated_in(b, op, first_extended(b, op, 1, is_bilinear ? 48 : 64), 64);
}

static MlirValue rescaled(Builder *b, MlirOperation op) {
  if (is_unsigned(op_operand(op, 0)))
    op_set_attribute(op, "input_unsigned", mlirBoolAttrGet(b->context, true));
  if (is_unsigned(op_result(op, 0)))
    op_set_attribute(op, "output_unsigned", mlirBoolAttrGet(b->context, true));
  return repeated(b, op, operands_of(b->arena, op), type_of(op_result(op, 0)));
}

// A table's first entry is for the least number, which upstream takes to be negative.
static MlirValue looked_up(Builder *b, MlirOperation op) {
  MlirValue x = op_operand(op, 0);
  if (is_unsigned(x)) {
    MlirValue wide = extended(b, x, 64);
    wide = build_binary(b, "tosa.sub", wide, filled_like(b, wide, (all_ones(type_of(x)) / 2) + 1));
    x = converted(b, wide, element_type(type_of(x)));
  }
  MlirValue table = converted(b, op_operand(op, 1), element_type(type_of(op_operand(op, 1))));
  return repeated_in(b, op, VALUES(x, table), type_bits(type_of(op_result(op, 0))));
}

// The other ops give the same bits with a sign as without.
static const struct {
  const char *name;
  MlirValue (*compute)(Builder *, MlirOperation); // in any type, which is then cast to the result's
} rewrites[] = {
    {"tosa.abs", arithmetic},
    {"tosa.argmax", comparison},
    {"tosa.arithmetic_right_shift", arithmetic},
    {"tosa.avg_pool2d", averaged},
    {"tosa.cast", cast},
    {"tosa.clamp", clamped},
    {"tosa.conv2d", sum_of_products},
    {"tosa.conv3d", sum_of_products},
    {"tosa.depthwise_conv2d", sum_of_products},
    {"tosa.greater", comparison},
    {"tosa.greater_equal", comparison},
    {"tosa.intdiv", arithmetic},
    {"tosa.matmul", sum_of_products},
    {"tosa.max_pool2d", arithmetic},
    {"tosa.maximum", arithmetic},
    {"tosa.minimum", arithmetic},
    {"tosa.mul", multiplied},
    {"tosa.negate", negated},
    {"tosa.reduce_max", arithmetic},
    {"tosa.reduce_min", arithmetic},
    {"tosa.rescale", rescaled},
    {"tosa.resize", resized},
    {"tosa.table", looked_up},
    {"tosa.transpose_conv2d", sum_of_products},
    {"rock.transposed_convolution", sum_of_products},
};

static bool touches_unsigned(MlirOperation op) {
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
    if (is_unsigned(op_operand(op, i)))
      return true;
  return is_unsigned(op_result(op, 0));
}

void compute_unsigned_as_signed(Arena *arena, MlirOperation module) {
  Operations ops = ops_within(arena, module);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.at[i];
    int row = 0;
    while (row < COUNT(rewrites) && !op_is(op, rewrites[row].name))
      row++;
    if (row == COUNT(rewrites) || !touches_unsigned(op))
      continue;
    Builder b = builder_before(arena, op);
    replace(op, converted(&b, rewrites[row].compute(&b, op), stated_element(op_result(op, 0))));
  }
}
