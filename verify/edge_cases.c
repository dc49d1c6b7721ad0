#include "verify/rewrites.h"

#include "support/build.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { NO_AXIS = -1 };

static MlirType changed_tensor(Builder *b, MlirType like, MlirType element, int64_t axis, int64_t extent) {
  LIST(int64_t) shape = {};
  for (int i = 0; i < mlirShapedTypeGetRank(like); i++)
    PUSH(b->arena, shape, i == axis ? extent : mlirShapedTypeGetDimSize(like, i));
  return mlirRankedTensorTypeGet(shape.count, shape.at, element, (MlirAttribute){});
}

static MlirType with_element(Builder *b, MlirType like, MlirType element) {
  return changed_tensor(b, like, element, NO_AXIS, 0);
}

static MlirType with_extent(Builder *b, MlirType like, int64_t axis, int64_t extent) {
  return changed_tensor(b, like, element_type(like), axis, extent);
}

static MlirAttribute integer_like(MlirValue x, int64_t value) {
  return mlirIntegerAttrGet(element_type(type_of(x)), value);
}

static MlirValue filled_like(Builder *b, MlirValue x, int64_t value) {
  MlirAttribute splat = mlirDenseElementsAttrSplatGet(type_of(x), integer_like(x, value));
  return BUILD(b, "tosa.const", .type = type_of(x), .attributes = {{"values", splat}});
}

static MlirValue unary(Builder *b, const char *name, MlirValue x) {
  return BUILD(b, name, .operands = VALUES(x), .type = type_of(x));
}

static MlirValue clamp(Builder *b, MlirValue x, MlirAttribute low, MlirAttribute high) {
  return BUILD(b, "tosa.clamp", .operands = VALUES(x), .type = type_of(x),
               .attributes = {{"min_val", low}, {"max_val", high}});
}

static MlirValue equal(Builder *b, MlirValue x, MlirValue y) {
  return BUILD(b, "tosa.equal", .operands = VALUES(x, y),
               .type = with_element(b, type_of(x), integer_type(b->context, 1)));
}

// Elementwise x == y ? then : otherwise, all of one type.
static MlirValue if_equal(Builder *b, MlirValue x, MlirValue y, MlirValue then, MlirValue otherwise) {
  return BUILD(b, "tosa.select", .operands = VALUES(equal(b, x, y), then, otherwise), .type = type_of(x));
}

// Of a gather or a scatter.
static int64_t row_count(MlirOperation op) { return mlirShapedTypeGetDimSize(type_of(op_operand(op, 0)), 1); }

static MlirValue clamped_indices(Builder *b, MlirOperation op) {
  MlirValue indices = op_operand(op, 1);
  return clamp(b, indices, integer_like(indices, 0), integer_like(indices, row_count(op) - 1));
}

static MlirValue shape_constant(Builder *b, int64_t n, int64_t k, int64_t c) {
  const char *text =
      arena_printf(b->arena, "dense<[%" PRId64 ", %" PRId64 ", %" PRId64 "]> : tensor<3xindex>", n, k, c);
  return BUILD(b, "tosa.const_shape", .type = mlirTypeParseGet(b->context, string_ref("!tosa.shape<3>")),
               .attributes = {{"values", parse_attribute(b->context, text)}});
}

// A store out of range goes to a spare copy of the rows, which is then cut off.
static MlirValue dropping_scatter(Builder *b, MlirOperation op) {
  MlirValue values = op_operand(op, 0), indices = op_operand(op, 1);
  MlirType type = type_of(values), doubled = with_extent(b, type, 1, 2 * row_count(op));
  MlirValue spare = filled_like(b, indices, row_count(op));
  indices = if_equal(b, indices, clamped_indices(b, op), indices, spare);
  values = BUILD(b, "tosa.concat", .operands = VALUES(values, values), .type = doubled,
                 .attributes = {{"axis", integer_attribute(b->context, 32, 1)}});
  values = BUILD(b, "tosa.scatter", .operands = VALUES(values, indices, op_operand(op, 2)), .type = doubled);
  MlirValue origin = shape_constant(b, 0, 0, 0);
  MlirValue size =
      shape_constant(b, mlirShapedTypeGetDimSize(type, 0), row_count(op), mlirShapedTypeGetDimSize(type, 2));
  return BUILD(b, "tosa.slice", .operands = VALUES(values, origin, size), .type = type);
}

// A masked row's weights are all 0, as is their sum. A finite 1 / 0 keeps them so.
static MlirValue finite_reciprocal(Builder *b, MlirOperation op) {
  MlirValue x = op_operand(op, 0);
  MlirType element = element_type(type_of(x));
  return clamp(b, unary(b, "tosa.reciprocal", x), mlirFloatAttrDoubleGet(b->context, element, -FLT_MAX),
               mlirFloatAttrDoubleGet(b->context, element, FLT_MAX));
}

static bool ignores_nan(MlirOperation op) {
  MlirAttribute mode = op_attribute(op, "nan_mode");
  return mode.ptr && type_is_float(type_of(op_operand(op, 0))) &&
         mlirAttributeEqual(mode, parse_attribute(mlirOperationGetContext(op), "#tosa.nan_mode<IGNORE>"));
}

static MlirValue repeated_on(MlirOperation op, MlirValue x) {
  MlirOperation copy = mlirOperationClone(op);
  mlirOperationSetOperand(copy, 0, x);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(op), op, copy);
  return op_result(copy, 0);
}

// Only a window of nothing but NaN leaves the largest magnitude negative, and its logarithm NaN.
static MlirValue pool_of_numbers(Builder *b, MlirOperation op) {
  MlirValue x = op_operand(op, 0), pooled = repeated_on(op, x);
  MlirValue probe = unary(b, "tosa.log", repeated_on(op, unary(b, "tosa.abs", x)));
  return if_equal(b, probe, probe, pooled, probe);
}

// 1 at a row's maximum and 0 elsewhere, so that an argmax cannot prefer a NaN to -inf.
static MlirValue marked_maxima(Builder *b, MlirOperation op) {
  MlirValue x = op_operand(op, 0);
  MlirValue max =
      BUILD(b, "tosa.reduce_max", .operands = VALUES(x),
            .type = with_extent(b, type_of(x), op_integer(op, "axis"), 1),
            .attributes = {{"axis", op_attribute(op, "axis")}, {"nan_mode", op_attribute(op, "nan_mode")}});
  return BUILD(b, "tosa.cast", .operands = VALUES(equal(b, x, max)), .type = type_of(x));
}

static void replace(MlirOperation op, MlirValue value) {
  mlirValueReplaceAllUsesOfWith(op_result(op, 0), value);
  mlirOperationDestroy(op);
}

static bool is_unsigned(MlirValue value) {
  MlirType element =
      mlirTypeIsATensor(type_of(value)) ? mlirShapedTypeGetElementType(type_of(value)) : type_of(value);
  return mlirTypeIsAInteger(element) && mlirIntegerTypeIsUnsigned(element);
}

static MlirValue cast_to(Builder *b, MlirValue x, MlirType element) {
  return BUILD(b, "tosa.cast", .operands = VALUES(x), .type = with_element(b, type_of(x), element));
}

static int64_t all_ones(MlirType type) { return (int64_t)(UINT64_MAX >> (64 - type_bits(type))); }

static MlirValue as_i64(Builder *b, MlirValue x) {
  MlirValue wide = cast_to(b, x, integer_type(b->context, 64));
  return is_unsigned(x) ? BUILD(b, "tosa.bitwise_and",
                                .operands = VALUES(wide, filled_like(b, wide, all_ones(type_of(x)))),
                                .type = type_of(wide))
                        : wide;
}

// Upstream extends, orders and saturates unsigned numbers as if they had a sign, or not at all.
static bool needs_i64(MlirOperation op) {
  if (op_is(op, "tosa.cast"))
    return type_is_float(type_of(op_operand(op, 0))) ? is_unsigned(op_result(op, 0))
                                                     : is_unsigned(op_operand(op, 0));
  return (op_is(op, "tosa.clamp") || op_is(op, "tosa.maximum") || op_is(op, "tosa.minimum") ||
          op_is(op, "tosa.greater") || op_is(op, "tosa.greater_equal")) &&
         is_unsigned(op_operand(op, 0));
}

static MlirValue computed_in_i64(Builder *b, MlirOperation op) {
  MlirValue x = as_i64(b, op_operand(op, 0));
  MlirType type = type_of(op_result(op, 0));
  if (mlirOperationGetNumOperands(op) == 2)
    x = BUILD(b, string_copy(b->arena, op_name(op)), .operands = VALUES(x, as_i64(b, op_operand(op, 1))),
              .type = is_unsigned(op_result(op, 0)) ? with_element(b, type, element_type(type_of(x))) : type);
  else if (op_is(op, "tosa.clamp"))
    x = clamp(b, x, integer_like(x, (int64_t)mlirIntegerAttrGetValueUInt(op_attribute(op, "min_val"))),
              integer_like(x, (int64_t)mlirIntegerAttrGetValueUInt(op_attribute(op, "max_val"))));
  else if (type_is_float(type_of(op_operand(op, 0))))
    x = clamp(b, x, integer_like(x, 0), integer_like(x, all_ones(type)));
  return cast_to(b, x, mlirShapedTypeGetElementType(type));
}

void define_edge_cases(Arena *arena, MlirOperation module, Reading reading) {
  Operations ops = ops_within(arena, module);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.at[i];
    Builder b = builder_before(arena, op);
    if (op_is(op, "tosa.gather")) {
      mlirOperationSetOperand(op, 1, clamped_indices(&b, op));
    } else if (op_is(op, "tosa.scatter")) {
      replace(op, dropping_scatter(&b, op));
    } else if (op_is(op, "tosa.intdiv")) { // any quotient will do, but the CPU must not trap
      MlirValue divisor = op_operand(op, 1), zero = filled_like(&b, divisor, 0);
      mlirOperationSetOperand(op, 1, if_equal(&b, divisor, zero, filled_like(&b, divisor, 1), divisor));
    } else if (op_is(op, "tosa.max_pool2d") && ignores_nan(op)) {
      replace(op, pool_of_numbers(&b, op));
    } else if (op_is(op, "tosa.argmax") && ignores_nan(op)) {
      mlirOperationSetOperand(op, 0, marked_maxima(&b, op));
    } else if (needs_i64(op)) {
      replace(op, computed_in_i64(&b, op));
    } else if (op_is(op, "tosa.reciprocal") && reading == READ_AS_FUSED) {
      replace(op, finite_reciprocal(&b, op));
    }
  }
}

void start_extremes_at_infinity(Arena *arena, MlirOperation module) {
  Operations ops = ops_within(arena, module);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.at[i];
    bool is_elementwise = op_is(mlirOperationGetParentOperation(op), "linalg.generic"); // a clamp's bound
    if (!op_is(op, "arith.constant") || is_elementwise || !mlirAttributeIsAFloat(op_attribute(op, "value")))
      continue;
    MlirType type = type_of(op_result(op, 0));
    double start = mlirFloatAttrGetValueDouble(op_attribute(op, "value"));
    if (fabs(start) == (type_bits(type) == 64 ? DBL_MAX : FLT_MAX))
      op_set_attribute(op, "value",
                       mlirFloatAttrDoubleGet(mlirTypeGetContext(type), type, copysign(INFINITY, start)));
  }
}
