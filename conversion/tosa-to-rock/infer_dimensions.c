// The dimensions of each op's result. layout/spans.h explains spans and their holes.
//
// A pattern may pass over a dimension with holes, but cannot move along one. To slice a dimension of B * S
// that is numbered [B S], it is first renumbered as one span, [B*S], whose live places are simply the first.
// Operands that must meet, and are numbered differently, are renumbered too.
#include "conversion/tosa-to-rock/inference.h"

#include "conversion/tosa-to-rock/patterns.h"

enum { INPUT, WEIGHT };

typedef struct {
  int operand, axis;
} OperandAxis;

typedef LIST(OperandAxis) Meeting; // axes that must have one extent
#define MEETING(...) ((Meeting){(OperandAxis[]){__VA_ARGS__}, COUNT(((OperandAxis[]){__VA_ARGS__}))})

static Spans spans_at(Inference *n, OperandAxis at) {
  return operand_dimensions(n, at.operand).along[at.axis];
}

static bool has_rank(Inference *n, int operand, int rank) {
  return operand_dimensions(n, operand).rank == rank ||
         refuse_sizes(n, "needs %d dimensions in operand %d", rank, operand);
}

// They take the numbering with the most spans, which is the likeliest to be that of a tensor in memory.
static bool meet(Inference *n, Meeting meeting, bool broadcasts, Spans *out_common) {
  *out_common = spans_at(n, meeting.at[0]);
  for (int i = 1; i < meeting.count; i++)
    if (spans_at(n, meeting.at[i]).count > out_common->count)
      *out_common = spans_at(n, meeting.at[i]);
  for (const OperandAxis *at = meeting.at; at < meeting.at + meeting.count; at++) {
    Spans own = spans_at(n, *at);
    if (broadcasts && !own.count)
      continue;
    if (!require_same(n, length_of_spans(n, own), length_of_spans(n, *out_common),
                      "needs operands of one extent"))
      return false;
    renumber_operand(n, at->operand, at->axis, *out_common);
  }
  return true;
}

static bool close_holes(Inference *n, OperandAxis at, const Index **out_length) {
  Spans closed;
  *out_length = length_of_spans(n, spans_at(n, at));
  if (!spans_of_length(n, *out_length, &closed))
    return false;
  renumber_operand(n, at.operand, at.axis, closed);
  return true;
}

static bool has_axis(Inference *n, int *out_axis) {
  *out_axis = (int)op_integer(n->op, "axis");
  return (*out_axis >= 0 && *out_axis < operand_dimensions(n, INPUT).rank) ||
         refuse_sizes(n, "has no axis %d", *out_axis);
}

static bool has_lengths(Inference *n, int operand, int count) {
  return shape_lengths(n, operand).count == count ||
         refuse_sizes(n, "needs %d numbers in operand %d", count, operand);
}

// ---- The rules. Each gets the dimensions of the first operand, and changes them.

static bool keep(Inference *, Dimensions *) { return true; }

static bool broadcast(Inference *n, Dimensions *result) {
  for (int axis = 0; axis < result->rank; axis++) {
    Meeting meeting = {};
    for (int i = 0; i < mlirOperationGetNumOperands(n->op); i++)
      if (operand_dimensions(n, i).rank == result->rank)
        PUSH(n->pool->arena, meeting, (OperandAxis){i, axis});
    if (!meet(n, meeting, true, &result->along[axis]))
      return false;
  }
  return op_is(n->op, "tosa.negate") || mlirOperationGetNumOperands(n->op) < 2 ||
         has_rank(n, 1, result->rank);
}

static bool transpose(Inference *n, Dimensions *result) {
  MlirAttribute order = op_attribute(n->op, "perms");
  if (!has_rank(n, INPUT, (int)mlirDenseArrayGetNumElements(order)))
    return false;
  for (int i = 0; i < result->rank; i++)
    result->along[i] = spans_at(n, (OperandAxis){INPUT, mlirDenseI32ArrayGetElement(order, i)});
  return true;
}

static bool slice(Inference *n, Dimensions *result) {
  if (!has_lengths(n, 1, result->rank) || !has_lengths(n, 2, result->rank))
    return false;
  for (int i = 0; i < result->rank; i++) {
    const Index *start = shape_lengths(n, 1).at[i], *length = shape_lengths(n, 2).at[i];
    const Index *whole = length_of_spans(n, result->along[i]), *zero = whole_number(n, 0);
    if (length == whole_number(n, -1))
      length = index_subtract(whole, start);
    if (start == zero && length == whole)
      continue;
    static const char why[] = "must stay within its input";
    if (!close_holes(n, (OperandAxis){INPUT, i}, &whole) || !require_at_most(n, zero, start, why) ||
        !require_at_most(n, index_add(start, length), whole, why) ||
        !spans_of_length(n, length, &result->along[i]))
      return false;
  }
  return true;
}

static bool tile(Inference *n, Dimensions *result) {
  if (!has_lengths(n, 1, result->rank))
    return false;
  for (int i = 0; i < result->rank; i++) {
    Spans copies;
    if (!spans_of_length(n, shape_lengths(n, 1).at[i], &copies))
      return false;
    result->along[i] = spans_joined(n->pool->arena, copies, result->along[i]);
  }
  return true;
}

static bool reverse(Inference *n, Dimensions *result) {
  int axis;
  const Index *length;
  return has_axis(n, &axis) && close_holes(n, (OperandAxis){INPUT, axis}, &length) &&
         spans_of_length(n, length, &result->along[axis]);
}

static bool pad(Inference *n, Dimensions *result) {
  if (!has_lengths(n, 1, 2 * result->rank))
    return false;
  const Index *zero = whole_number(n, 0), *length;
  for (int i = 0; i < result->rank; i++) {
    const Index *before = shape_lengths(n, 1).at[2 * i], *after = shape_lengths(n, 1).at[(2 * i) + 1];
    if (before == zero && after == zero)
      continue;
    if (!require_at_most(n, zero, before, "cannot cut") || !require_at_most(n, zero, after, "cannot cut") ||
        !close_holes(n, (OperandAxis){INPUT, i}, &length) ||
        !spans_of_length(n, index_add(length, index_add(before, after)), &result->along[i]))
      return false;
  }
  return true;
}

static bool join(Inference *n, Dimensions *result) {
  int along, count = (int)mlirOperationGetNumOperands(n->op);
  const Index *total = whole_number(n, 0), *length;
  if (!has_axis(n, &along))
    return false;
  for (int i = 0; i < count; i++) {
    if (!has_rank(n, i, result->rank) || !close_holes(n, (OperandAxis){i, along}, &length))
      return false;
    total = index_add(total, length);
  }
  for (int axis = 0; axis < result->rank; axis++) {
    Meeting meeting = {};
    for (int i = 0; i < count; i++)
      PUSH(n->pool->arena, meeting, (OperandAxis){i, axis});
    if (axis != along && !meet(n, meeting, false, &result->along[axis]))
      return false;
  }
  return spans_of_length(n, total, &result->along[along]);
}

static bool gather(Inference *n, Dimensions *result) {
  const Index *rows;
  if (!has_rank(n, INPUT, 3) || !has_rank(n, 1, 2))
    return false;
  result->along[1] = spans_at(n, (OperandAxis){1, 1});
  return close_holes(n, (OperandAxis){INPUT, 1}, &rows) &&
         meet(n, MEETING({INPUT, 0}, {1, 0}), false, &result->along[0]);
}

static bool scatter(Inference *n, Dimensions *result) {
  const Index *rows;
  return has_rank(n, INPUT, 3) && has_rank(n, 1, 2) && has_rank(n, 2, 3) &&
         close_holes(n, (OperandAxis){INPUT, 1}, &rows) && spans_of_length(n, rows, &result->along[1]) &&
         meet(n, MEETING({INPUT, 0}, {1, 0}, {2, 0}), false, &result->along[0]) &&
         meet(n, MEETING({1, 1}, {2, 1}), false, &(Spans){}) &&
         meet(n, MEETING({INPUT, 2}, {2, 2}), false, &result->along[2]);
}

static bool matmul(Inference *n, Dimensions *result) {
  if (!has_rank(n, 0, 3) || !has_rank(n, 1, 3))
    return false;
  result->along[2] = spans_at(n, (OperandAxis){1, 2});
  return meet(n, MEETING({0, 0}, {1, 0}), true, &result->along[0]) &&
         meet(n, MEETING({0, 2}, {1, 1}), false, &(Spans){});
}

static bool has_static_rows(Inference *n, int operand) {
  Dimensions all = operand_dimensions(n, operand);
  return (all.rank && !are_sized(all.along[all.rank - 1])) ||
         refuse_sizes(n, "needs a constant number of blocks along its last axis");
}

// Of an operand and its scales, which are the next.
static bool meet_scales(Inference *n, int operand) {
  int rank = operand_dimensions(n, operand).rank;
  bool fine =
      has_static_rows(n, operand) && has_rank(n, operand + 1, rank) && has_static_rows(n, operand + 1);
  for (int axis = 0; fine && axis + 1 < rank; axis++)
    fine = meet(n, MEETING({operand, axis}, {operand + 1, axis}), false, &(Spans){});
  return fine;
}

static bool cast_from_blocks(Inference *n, Dimensions *result) {
  if (!meet_scales(n, INPUT))
    return false;
  *result = operand_dimensions(n, INPUT);
  return true;
}

static bool cast_to_blocks(Inference *n, Dimensions *) {
  Dimensions scales = operand_dimensions(n, INPUT);
  if (!has_static_rows(n, INPUT))
    return false;
  Spans *blocks = &scales.along[scales.rank - 1];
  return spans_of_length(n, size_ceil_div(length_of_spans(n, *blocks), EXPONENT_BLOCK), blocks) &&
         give_type(n, op_result(n->op, 1), scales);
}

static bool block_matmul(Inference *n, Dimensions *result) {
  if (!has_rank(n, 0, 3) || !has_rank(n, 2, 3) || !meet_scales(n, 0) || !meet_scales(n, 2))
    return false;
  result->along[1] = spans_at(n, (OperandAxis){0, 1});
  result->along[2] = spans_at(n, (OperandAxis){2, 1});
  return meet(n, MEETING({0, 0}, {1, 0}, {2, 0}, {3, 0}), true, &result->along[0]);
}

static bool reduce(Inference *n, Dimensions *result) {
  int axis;
  if (!has_axis(n, &axis))
    return false;
  result->along[axis] = (Spans){};
  if (!op_is(n->op, "tosa.argmax"))
    return true;
  for (result->rank--; axis < result->rank; axis++)
    result->along[axis] = result->along[axis + 1];
  return close_holes(n, (OperandAxis){INPUT, (int)op_integer(n->op, "axis")}, &(const Index *){});
}

static bool put_in_order(Inference *n, Dimensions *result) {
  int axis;
  const Index *length;
  if (!has_axis(n, &axis) || !close_holes(n, (OperandAxis){INPUT, axis}, &length))
    return false;
  const Index *kept = op_attribute(n->op, "count").ptr ? whole_number(n, op_integer(n->op, "count")) : length;
  return require_at_most(n, kept, length, "wants no more elements than there are") &&
         spans_of_length(n, kept, &result->along[axis]) &&
         (mlirOperationGetNumResults(n->op) == 1 || give_type(n, op_result(n->op, 1), *result));
}

static bool histogram(Inference *n, Dimensions *result) {
  MlirType counts = type_of(op_result(n->op, 0));
  if (mlirShapedTypeIsDynamicDim(counts, 1))
    return refuse_sizes(n, "needs a constant number of bins");
  return spans_of_length(n, whole_number(n, mlirShapedTypeGetDimSize(counts, 1)), &result->along[1]);
}

static bool grouped_matmul(Inference *n, Dimensions *result) {
  const Index *rows;
  if (is_sized_tensor(type_of(op_operand(n->op, WEIGHT))) || is_sized_tensor(type_of(op_operand(n->op, 2))) ||
      are_sized(result->along[1]))
    return refuse_sizes(n, "can have a size only as its number of rows");
  result->along[1] = spans_at(n, (OperandAxis){WEIGHT, 2});
  return close_holes(n, (OperandAxis){INPUT, 0}, &rows) && spans_of_length(n, rows, &result->along[0]);
}

// Unlike TOSA, this lets a stride pass over a rest of the image, as frameworks do.
static bool slide(Inference *n, int axis, int64_t taps, Spans *out) {
  MlirOperation op = n->op;
  const Index *length;
  if (!close_holes(n, (OperandAxis){INPUT, axis}, &length))
    return false;
  int side = axis - 1;
  int64_t stride = listed(op, "stride", side), reach = ((taps - 1) * listed(op, "dilation", side)) + 1;
  bool is_transposed = op_attribute(op, "out_pad").ptr;
  const char *pads = is_transposed ? "out_pad" : "pad";
  int64_t padding = listed(op, pads, 2 * side) + listed(op, pads, (2 * side) + 1);
  if (stride < 1)
    return refuse_sizes(n, "needs a positive stride");
  if (is_transposed)
    return spans_of_length(n, index_plus(index_scale(length, stride), padding + reach - stride), out);
  return spans_of_length(
      n, index_plus(size_div(index_plus(length, padding - reach), whole_number(n, stride)), 1), out);
}

static bool convolve(Inference *n, Dimensions *result) {
  bool is_depthwise = op_is(n->op, "tosa.depthwise_conv2d");
  int rank = op_is(n->op, "tosa.conv3d") ? 5 : 4;
  if (!has_rank(n, INPUT, rank) || !has_rank(n, WEIGHT, rank))
    return false;
  MlirType weights = type_of(op_operand(n->op, WEIGHT));
  if (is_sized_tensor(weights) || is_sized_tensor(type_of(op_operand(n->op, 2))) ||
      are_sized(result->along[rank - 1]))
    return refuse_sizes(n, "needs a constant number of channels, filters and taps");
  int first_taps = is_depthwise ? 0 : 1; // the axis of the weights
  for (int side = 0; side < rank - 2; side++)
    if (!slide(n, 1 + side, mlirShapedTypeGetDimSize(weights, first_taps + side), &result->along[1 + side]))
      return false;
  int64_t filters = is_depthwise ? mlirShapedTypeGetDimSize(weights, 2) * mlirShapedTypeGetDimSize(weights, 3)
                                 : mlirShapedTypeGetDimSize(weights, 0);
  return spans_of_length(n, whole_number(n, filters), &result->along[rank - 1]);
}

static bool pool(Inference *n, Dimensions *result) {
  return has_rank(n, INPUT, 4) && slide(n, 1, listed(n->op, "kernel", 0), &result->along[1]) &&
         slide(n, 2, listed(n->op, "kernel", 1), &result->along[2]);
}

static bool resize(Inference *n, Dimensions *result) {
  enum { SCALE = 1, OFFSET, BORDER };
  if (!has_rank(n, INPUT, 4))
    return false;
  for (int side = 0; side < 2; side++) {
    const Index *up = shape_lengths(n, SCALE).at[2 * side],
                *down = shape_lengths(n, SCALE).at[(2 * side) + 1];
    const Index *offset = shape_lengths(n, OFFSET).at[side], *length;
    bool are_constant = !up->count && !down->count && !offset->count;
    if (!are_constant || up->constant < 1 || down->constant < 1)
      return refuse_sizes(n, "needs a constant, positive scale and a constant offset");
    if (!close_holes(n, (OperandAxis){INPUT, side + 1}, &length))
      return false;
    const Index *last = index_add(index_times(index_plus(length, -1), up),
                                  index_subtract(shape_lengths(n, BORDER).at[side], offset));
    if (!spans_of_length(n, index_plus(size_div(last, down), 1), &result->along[side + 1]))
      return false;
  }
  return true;
}

typedef bool Rule(Inference *n, Dimensions *result);

static const struct {
  const char *name;
  Rule *infer;
} rules[] = {
    {"rock.scan", put_in_order},
    {"rock.sort", put_in_order},
    {"rock.top_k", put_in_order},
    {"rock.histogram", histogram},
    {"rock.scatter_add", scatter},
    {"rock.grouped_matmul", grouped_matmul},
    {"tosa.reshape", infer_reshape},
    {"tosa.identity", keep},
    {"tensor.cast", keep},
    {"tosa.rescale", keep},
    {"tosa.table", keep},
    {"tosa.transpose", transpose},
    {"tosa.slice", slice},
    {"tosa.tile", tile},
    {"tosa.reverse", reverse},
    {"tosa.pad", pad},
    {"tosa.concat", join},
    {"tosa.gather", gather},
    {"tosa.scatter", scatter},
    {"tosa.matmul", matmul},
    {"tosa.matmul_t_block_scaled", block_matmul},
    {"tosa.cast_from_block_scaled", cast_from_blocks},
    {"tosa.cast_to_block_scaled", cast_to_blocks},
    {"tosa.conv2d", convolve},
    {"tosa.conv3d", convolve},
    {"tosa.transpose_conv2d", convolve},
    {"tosa.depthwise_conv2d", convolve},
    {"tosa.max_pool2d", pool},
    {"tosa.avg_pool2d", pool},
    {"tosa.resize", resize},
};

static Rule *rule_for(MlirOperation op) {
  for (int i = 0; i < COUNT(rules); i++)
    if (op_is(op, rules[i].name))
      return rules[i].infer;
  if (is_among(op, summing_patterns))
    return reduce;
  return is_among(op, elementwise_patterns) ? broadcast : nullptr;
}

bool infer_dimensions(Inference *n, Dimensions *out_result) {
  Rule *infer = rule_for(n->op);
  if (!infer)
    return refuse_sizes(n, "is not supported by rock with dynamic shapes");
  *out_result = operand_dimensions(n, INPUT);
  return infer(n, out_result);
}
