// Spells the convolutions that upstream lacks by those that it has.
#include "verify/rewrites.h"

#include "support/numbers.h"
#include "support/tosa.h"

enum { INPUT, WEIGHT, BIAS, INPUT_ZERO, WEIGHT_ZERO };

static const char *const convolutions[] = {"tosa.conv2d", "tosa.conv3d", "tosa.transpose_conv2d",
                                           "rock.transposed_convolution", nullptr};

// One of the equal parts of a tensor along an axis, as tensor.extract_slice and insert_slice name it.
typedef struct {
  MlirType type;
  MlirValue start;
  MlirAttribute offsets, sizes, strides;
} Slice;

static Slice slice_of(Builder *b, MlirValue whole, int axis, MlirValue group, int64_t groups) {
  int rank = rank_of(whole);
  int64_t *offsets = NEW(b->arena, int64_t, rank), *sizes = NEW(b->arena, int64_t, rank),
          *strides = NEW(b->arena, int64_t, rank);
  for (int i = 0; i < rank; i++) {
    sizes[i] = extent_of(whole, i);
    strides[i] = 1;
  }
  sizes[axis] /= groups;
  offsets[axis] = mlirShapedTypeGetDynamicStrideOrOffset();
  return (Slice){
      .type = with_extent(b, type_of(whole), axis, sizes[axis]),
      .start = build_binary(b, "arith.muli", group, build_integer(b, type_of(group), sizes[axis])),
      .offsets = mlirDenseI64ArrayGet(b->context, rank, offsets),
      .sizes = mlirDenseI64ArrayGet(b->context, rank, sizes),
      .strides = mlirDenseI64ArrayGet(b->context, rank, strides),
  };
}

static MlirValue slicing_op(Builder *b, const char *name, Slice slice, Values operands, MlirType type,
                            const char *segments) {
  return BUILD(b, name, .operands = operands, .type = type,
               .attributes = {{"static_offsets", slice.offsets},
                              {"static_sizes", slice.sizes},
                              {"static_strides", slice.strides},
                              {"operandSegmentSizes", parse_attribute(b->context, segments)}});
}

static MlirValue share_of(Builder *b, MlirValue whole, int axis, MlirValue group, int64_t groups) {
  Slice slice = slice_of(b, whole, axis, group, groups);
  return slicing_op(b, "tensor.extract_slice", slice, VALUES(whole, slice.start), slice.type,
                    "array<i32: 1, 1, 0, 0>");
}

// A loop, since there may be as many groups as channels.
static MlirValue group_by_group(Builder *b, MlirOperation op, int64_t groups) {
  MlirType type = type_of(op_result(op, 0)), index = mlirIndexTypeGet(b->context);
  int channels = rank_of(op_result(op, 0)) - 1;
  Builder body;
  MlirOperation loop = build_for(b, build_integer(b, index, 0), build_integer(b, index, groups),
                                 VALUES(BUILD(b, "tensor.empty", .type = type)), &body);
  MlirValue group = block_argument(&body, 0), whole = block_argument(&body, 1);
  Values operands = operands_of(b->arena, op);
  operands.at[INPUT] = share_of(&body, operands.at[INPUT], channels, group, groups);
  operands.at[WEIGHT] = share_of(&body, operands.at[WEIGHT], 0, group, groups);
  if (extent_of(operands.at[BIAS], 0) > 1)
    operands.at[BIAS] = share_of(&body, operands.at[BIAS], 0, group, groups);
  Slice slice = slice_of(&body, whole, channels, group, groups);
  MlirValue share = repeated(&body, op, operands, slice.type);
  build_yield(&body, VALUES(slicing_op(&body, "tensor.insert_slice", slice, VALUES(share, whole, slice.start),
                                       type, "array<i32: 1, 1, 1, 0, 0>")));
  return op_result(loop, 0);
}

// Adds `before` and `after` elements along an axis, or takes them away if they are negative.
static MlirValue with_margins(Builder *b, MlirValue x, int axis, int64_t before, int64_t after,
                              MlirValue fill) {
  int rank = rank_of(x);
  int64_t *margins = NEW(b->arena, int64_t, 2 * rank), *start = NEW(b->arena, int64_t, rank),
          *size = NEW(b->arena, int64_t, rank);
  for (int i = 0; i < rank; i++)
    size[i] = extent_of(x, i);
  margins[2 * axis] = larger(before, 0);
  margins[(2 * axis) + 1] = larger(after, 0);
  x = BUILD(b, "tosa.pad", .operands = VALUES(x, shape_constant(b, 2 * rank, margins), fill),
            .type = with_extent(b, type_of(x), axis, size[axis] + larger(before, 0) + larger(after, 0)));
  start[axis] = larger(-before, 0);
  size[axis] += before + after;
  return BUILD(b, "tosa.slice",
               .operands = VALUES(x, shape_constant(b, rank, start), shape_constant(b, rank, size)),
               .type = with_extent(b, type_of(x), axis, size[axis]));
}

// Follows each element along an axis of an image by `stride - 1` of `fill`.
static MlirValue spread(Builder *b, MlirValue x, int axis, int64_t stride, MlirValue fill) {
  int rank = rank_of(x);
  int64_t *extents = NEW(b->arena, int64_t, rank), outer = 1;
  for (int i = 0; i < rank; i++) {
    extents[i] = extent_of(x, i);
    outer *= i <= axis ? extents[i] : 1;
  }
  x = reshaped(b, x, 3, (int64_t[]){outer, 1, element_count(type_of(x)) / outer});
  extents[axis] *= stride;
  return reshaped(b, with_margins(b, x, 1, 0, stride - 1, fill), rank, extents);
}

// The plain convolution of the spread input with the mirrored filter.
static MlirValue untransposed(Builder *b, MlirOperation op) {
  Values operands = operands_of(b->arena, op);
  MlirValue *image = &operands.at[INPUT], *filter = &operands.at[WEIGHT], zero = operands.at[INPUT_ZERO];
  enum { MAX_SIDES = 3 };
  const int64_t no_padding[2 * MAX_SIDES] = {}, ones[MAX_SIDES] = {1, 1, 1};
  int64_t dilations[MAX_SIDES];
  int sides = rank_of(*image) - 2;
  for (int axis = 1; axis <= sides; axis++) {
    dilations[axis - 1] = listed(op, "dilation", axis - 1);
    int64_t stride = listed(op, "stride", axis - 1),
            reach = (extent_of(*filter, axis) - 1) * dilations[axis - 1];
    int64_t before = reach + listed(op, "out_pad", 2 * (axis - 1));
    *image = spread(b, *image, axis, stride, zero);
    int64_t after = extent_of(op_result(op, 0), axis) + reach - before - extent_of(*image, axis);
    *image = with_margins(b, *image, axis, before, after, zero);
    *filter = BUILD(b, "tosa.reverse", .operands = VALUES(*filter), .type = type_of(*filter),
                    .attributes = {{"axis", integer_attribute(b->context, 32, axis)}});
  }
  return BUILD(b, sides == MAX_SIDES ? "tosa.conv3d" : "tosa.conv2d", .operands = operands,
               .type = type_of(op_result(op, 0)),
               .attributes = {{"pad", mlirDenseI64ArrayGet(b->context, 2 * sides, no_padding)},
                              {"stride", mlirDenseI64ArrayGet(b->context, sides, ones)},
                              {"dilation", mlirDenseI64ArrayGet(b->context, sides, dilations)},
                              {"acc_type", op_attribute(op, "acc_type")},
                              {"group", op_attribute(op, "group")}});
}

static bool divides_into(MlirOperation op, int64_t groups) {
  MlirValue filter = op_operand(op, WEIGHT);
  int channels = rank_of(filter) - 1;
  return groups > 0 && extent_of(filter, 0) % groups == 0 &&
         extent_of(op_operand(op, INPUT), channels) == groups * extent_of(filter, channels);
}

bool spell_out_convolutions(Arena *arena, MlirOperation module) {
  Operations ops = ops_within(arena, module);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.at[i];
    if (!op_among(op, convolutions))
      continue;
    int64_t groups = op_integer_or(op, "group", 1);
    if (!divides_into(op, groups))
      return op_error(op, "has channels that do not divide into its groups");
    if (op_attribute(op, "out_pad").ptr) {
      Builder b = builder_before(arena, op);
      MlirValue plain = untransposed(&b, op);
      replace(op, plain);
      op = defining_op(plain);
    }
    if (groups > 1) {
      Builder b = builder_before(arena, op);
      replace(op, group_by_group(&b, op, groups));
    }
  }
  return true;
}
