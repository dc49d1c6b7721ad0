// What upstream's verifiers leave unchecked, or leave to a validation pass that refuses too much else. A
// pattern would read outside an operand, or pass over a part of it.
#include "conversion/tosa-to-rock/patterns.h"

#include "scalar/small_floats.h"
#include "transforms/ordering/groups.h"

enum { INPUT, WEIGHT };

static bool require_equal(MlirOperation op, const char *what, int64_t have, int64_t want,
                          const char *source) {
  return have == want || op_error(op, "has %ld %s, but %ld %s", (long)have, what, (long)want, source);
}

static bool require_extent(Arena *arena, MlirOperation op, int axis, int64_t want, const char *source) {
  return require_equal(op, arena_printf(arena, "elements along axis %d of its result", axis),
                       mlirShapedTypeGetDimSize(type_of(op_result(op, 0)), axis), want, source);
}

static int64_t channels_of(Shape image) { return image.extents[image.rank - 1]; }

// `b` is the batch, K and N of the second operand.
static bool check_product(Arena *arena, MlirOperation op, Shape b) {
  Shape a = shape_of(arena, op_operand(op, 0)), c = shape_of(arena, op_result(op, 0));
  if (a.extents[2] != b.extents[1])
    return op_error(op, "operands must agree on K, but have %ld and %ld", (long)a.extents[2],
                    (long)b.extents[1]);
  bool batches_fit = (a.extents[0] == c.extents[0] || a.extents[0] == 1) &&
                     (b.extents[0] == c.extents[0] || b.extents[0] == 1);
  if (!batches_fit || c.extents[1] != a.extents[1] || c.extents[2] != b.extents[2])
    return op_error(
        op,
        "result must have the batch of its operands, the rows of the first and the columns of the second");
  return true;
}

static bool check_matmul(Arena *arena, MlirOperation op) {
  return check_product(arena, op, shape_of(arena, op_operand(op, 1)));
}

// rocMLIR names the order of a convolution's dimensions. Only TOSA's own is read.
static bool check_layouts(MlirOperation op) {
  static const char *const orders[][3] = {
      {"input_layout", "nhwc", "n01c"}, {"filter_layout", "kyxc", "k01c"}, {"output_layout", "nhwk", "n01k"}};
  for (int i = 0; i < COUNT(orders); i++) {
    MlirAttribute stated = op_attribute(op, orders[i][0]);
    if (!stated.ptr)
      continue;
    MlirStringRef order = mlirAttributeIsAString(stated) ? mlirStringAttrGetValue(stated) : string_ref("");
    if (!string_is(order, orders[i][1]) && !string_is(order, orders[i][2]))
      return op_error(op, "needs %s = \"%s\"; transpose that tensor instead", orders[i][0], orders[i][1]);
  }
  return true;
}

static bool check_batch(Arena *arena, MlirOperation op) {
  return require_equal(op, "images in its result", shape_of(arena, op_result(op, 0)).extents[0],
                       shape_of(arena, op_operand(op, INPUT)).extents[0], "in its input");
}

static bool check_convolution(Arena *arena, MlirOperation op) {
  Shape input = shape_of(arena, op_operand(op, INPUT)), weights = shape_of(arena, op_operand(op, WEIGHT));
  int64_t filters = weights.extents[0];
  MlirAttribute stated = op_attribute(op, "group");
  int64_t groups = !stated.ptr || mlirAttributeIsAInteger(stated) ? op_integer_or(op, "group", 1) : 0;
  if (groups < 1 || filters % groups || channels_of(input) % groups)
    return op_error(op,
                    "needs a group that is a number, and divides its %ld input channels and its %ld filters",
                    (long)channels_of(input), (long)filters);
  return check_layouts(op) && check_batch(arena, op) &&
         require_equal(op, "channels in each filter", channels_of(weights), channels_of(input) / groups,
                       groups > 1 ? "in each group of its input" : "in its input") &&
         require_equal(op, "channels in its result", channels_of(shape_of(arena, op_result(op, 0))), filters,
                       "filters");
}

static bool check_depthwise(Arena *arena, MlirOperation op) {
  int64_t channels = channels_of(shape_of(arena, op_operand(op, INPUT)));
  Shape weights = shape_of(arena, op_operand(op, WEIGHT));
  return check_layouts(op) && check_batch(arena, op) &&
         require_equal(op, "channels in its filter", weights.extents[2], channels, "in its input") &&
         require_equal(op, "channels in its result", channels_of(shape_of(arena, op_result(op, 0))),
                       channels * weights.extents[3], "by its filter");
}

static bool check_window(Arena *arena, MlirOperation op) {
  return check_batch(arena, op) &&
         require_equal(op, "channels in its result", channels_of(shape_of(arena, op_result(op, 0))),
                       channels_of(shape_of(arena, op_operand(op, INPUT))), "in its input");
}

// The result has the largest extents of the first `operands`, each of which has those or 1.
static bool check_extents(Arena *arena, MlirOperation op, int operands) {
  Shape result = shape_of(arena, op_result(op, 0));
  for (int i = 0; i < operands; i++)
    if (!require_equal(op, "dimensions in its result", result.rank, shape_of(arena, op_operand(op, i)).rank,
                       "in an operand"))
      return false;
  for (int axis = 0; axis < result.rank; axis++) {
    int64_t extent = 1;
    for (int i = 0; i < operands && (extent == 1 || extent == result.extents[axis]); i++) {
      int64_t own = mlirShapedTypeGetDimSize(type_of(op_operand(op, i)), axis);
      extent = own == 1 ? extent : own;
    }
    if (!require_extent(arena, op, axis, extent, "in an operand"))
      return false;
  }
  return true;
}

static bool check_same_shape(Arena *arena, MlirOperation op) { return check_extents(arena, op, 1); }
static bool check_broadcast(Arena *arena, MlirOperation op) { return check_extents(arena, op, 2); }

static bool check_copy(Arena *arena, MlirOperation op) {
  return check_same_shape(arena, op) && (same_type(type_of(op_operand(op, 0)), type_of(op_result(op, 0))) ||
                                         op_error(op, "must give the element type that it takes"));
}

// A size of -1 means the rest.
static bool check_slice(Arena *arena, MlirOperation op) {
  const int64_t *sizes = shape_numbers(arena, op_operand(op, 2));
  for (int axis = 0; sizes && axis < mlirShapedTypeGetRank(type_of(op_result(op, 0))); axis++)
    if (sizes[axis] != -1 && !require_extent(arena, op, axis, sizes[axis], "as its size"))
      return false;
  return true;
}

static bool check_blocks(Arena *arena, MlirOperation op, MlirValue elements, MlirValue scales) {
  Shape whole = shape_of(arena, elements), blocks = shape_of(arena, scales);
  bool fit =
      whole.rank && whole.rank == blocks.rank && channels_of(whole) == EXPONENT_BLOCK * channels_of(blocks);
  for (int axis = 0; fit && axis + 1 < whole.rank; axis++)
    fit = whole.extents[axis] == blocks.extents[axis];
  if (!small_float_format(type_of(elements)) || !holds_exponents(scales))
    return op_error(op, "needs floats of 8 bits or fewer, with scales of f8E8M0FNU");
  return fit || op_error(op, "needs one scale for each %d elements along the last axis", EXPONENT_BLOCK);
}

static bool check_cast_from_blocks(Arena *arena, MlirOperation op) {
  if (!type_is_float(type_of(op_result(op, 0))))
    return op_error(op, "must give floats");
  return check_same_shape(arena, op) && check_blocks(arena, op, op_operand(op, 0), op_operand(op, 1));
}

static bool check_cast_to_blocks(Arena *arena, MlirOperation op) {
  return check_same_shape(arena, op) && check_blocks(arena, op, op_result(op, 0), op_result(op, 1));
}

static bool check_block_matmul(Arena *arena, MlirOperation op) {
  if (!check_blocks(arena, op, op_operand(op, 0), op_operand(op, 1)) ||
      !check_blocks(arena, op, op_operand(op, 2), op_operand(op, 3)))
    return false;
  if (!type_is_float(type_of(op_result(op, 0))))
    return op_error(op, "must give floats");
  Shape b = shape_of(arena, op_operand(op, 2));
  return check_product(arena, op, (Shape){b.rank, (int64_t[]){b.extents[0], b.extents[2], b.extents[1]}});
}

typedef struct {
  int position, axis; // of an operand; the results come after those
} Extent;

static int64_t extent_at(MlirOperation op, Extent extent) {
  int operands = (int)mlirOperationGetNumOperands(op);
  MlirValue tensor = extent.position < operands ? op_operand(op, extent.position)
                                                : op_result(op, extent.position - operands);
  return mlirShapedTypeGetDimSize(type_of(tensor), extent.axis);
}

static bool require_alike(MlirOperation op, const char *what, Extent one, Extent other) {
  return extent_at(op, one) == extent_at(op, other) ||
         op_error(op, "must agree on its %s, but has %ld and %ld", what, (long)extent_at(op, one),
                  (long)extent_at(op, other));
}

static bool require_countable(MlirOperation op, Extent extent) {
  enum { LONGEST = 1 << 30 };
  return extent_at(op, extent) <= LONGEST || op_error(op, "has an axis of more than %d elements", LONGEST);
}

static bool check_ordered(Arena *arena, MlirOperation op) {
  enum { ELEMENTS = 1, POSITIONS };
  bool has_positions = mlirOperationGetNumResults(op) > 1;
  Shape input = shape_of(arena, op_operand(op, 0));
  int along = (int)op_integer(op, "axis");
  int64_t kept = op_integer_or(op, "count", input.extents[along]);
  if (kept > input.extents[along])
    return op_error(op, "wants %ld of only %ld elements", (long)kept, (long)input.extents[along]);
  for (int axis = 0; axis < input.rank; axis++) {
    if (!require_extent(arena, op, axis, axis == along ? kept : input.extents[axis], "by its input"))
      return false;
    if (has_positions &&
        !require_alike(op, "results' extents", (Extent){ELEMENTS, axis}, (Extent){POSITIONS, axis}))
      return false;
  }
  return require_countable(op, (Extent){INPUT, along});
}

static bool check_histogram(Arena *, MlirOperation op) {
  enum { BINS, COUNTS };
  return require_alike(op, "batch", (Extent){BINS, 0}, (Extent){COUNTS, 0}) &&
         require_countable(op, (Extent){BINS, 1}) && require_countable(op, (Extent){COUNTS, 1});
}

static bool check_scatter_add(Arena *arena, MlirOperation op) {
  enum { BASE, ROWS, TERMS };
  return check_same_shape(arena, op) && require_alike(op, "batch", (Extent){BASE, 0}, (Extent){ROWS, 0}) &&
         require_alike(op, "batch", (Extent){BASE, 0}, (Extent){TERMS, 0}) &&
         require_alike(op, "writes", (Extent){ROWS, 1}, (Extent){TERMS, 1}) &&
         require_alike(op, "columns", (Extent){BASE, 2}, (Extent){TERMS, 2}) &&
         require_countable(op, (Extent){BASE, 1}) && require_countable(op, (Extent){ROWS, 1});
}

static bool check_grouped_matmul(Arena *, MlirOperation op) {
  enum { A, B, ENDS, RESULT };
  if (extent_at(op, (Extent){B, 0}) > MAX_GROUPS)
    return op_error(op, "has more than %d groups", MAX_GROUPS);
  return require_alike(op, "K", (Extent){A, 1}, (Extent){B, 1}) &&
         require_alike(op, "groups", (Extent){B, 0}, (Extent){ENDS, 0}) &&
         require_alike(op, "rows", (Extent){A, 0}, (Extent){RESULT, 0}) &&
         require_alike(op, "columns", (Extent){B, 2}, (Extent){RESULT, 1}) &&
         require_countable(op, (Extent){A, 0});
}

// What the first two operands and the result hold. ALIKE is all floats or all integers.
typedef enum { ANY_NUMBERS, ALIKE, FLOATS, INTEGERS } Domain;

static const struct {
  const char *name;
  bool (*check)(Arena *arena, MlirOperation op); // may be null
  Domain domain;
} rules[] = {
    {"rock.scan", check_ordered, ANY_NUMBERS},
    {"rock.sort", check_ordered, ANY_NUMBERS},
    {"rock.top_k", check_ordered, ANY_NUMBERS},
    {"rock.histogram", check_histogram, ANY_NUMBERS},
    {"rock.scatter_add", check_scatter_add, ANY_NUMBERS},
    {"rock.grouped_matmul", check_grouped_matmul, ANY_NUMBERS},
    {"tosa.matmul", check_matmul, ALIKE},
    {"tosa.matmul_t_block_scaled", check_block_matmul, ANY_NUMBERS},
    {"tosa.cast_from_block_scaled", check_cast_from_blocks, ANY_NUMBERS},
    {"tosa.cast_to_block_scaled", check_cast_to_blocks, ANY_NUMBERS},
    {"tosa.conv2d", check_convolution, ALIKE},
    {"tosa.conv3d", check_convolution, ALIKE},
    {"tosa.transpose_conv2d", check_convolution, ALIKE},
    {"rock.transposed_convolution", check_convolution, ALIKE},
    {"tosa.depthwise_conv2d", check_depthwise, ALIKE},
    {"tosa.max_pool2d", check_window, ANY_NUMBERS},
    {"tosa.avg_pool2d", check_window, ANY_NUMBERS},
    {"tosa.resize", check_window, ALIKE},
    {"tosa.mul", check_broadcast, ALIKE},
    {"tosa.identity", check_copy, ANY_NUMBERS},
    {"tosa.reverse", check_copy, ANY_NUMBERS},
    {"tosa.slice", check_slice, ANY_NUMBERS},
    {"tosa.rescale", check_same_shape, INTEGERS},
    {"tosa.table", check_same_shape, INTEGERS},
    {"tosa.arithmetic_right_shift", nullptr, INTEGERS},
    {"tosa.bitwise_and", nullptr, INTEGERS},
    {"tosa.bitwise_not", nullptr, INTEGERS},
    {"tosa.bitwise_or", nullptr, INTEGERS},
    {"tosa.bitwise_xor", nullptr, INTEGERS},
    {"tosa.clz", nullptr, INTEGERS},
    {"tosa.logical_left_shift", nullptr, INTEGERS},
    {"tosa.logical_right_shift", nullptr, INTEGERS},
    {"tosa.reduce_all", nullptr, INTEGERS},
    {"tosa.reduce_any", nullptr, INTEGERS},
    {"tosa.ceil", nullptr, FLOATS},
    {"tosa.cos", nullptr, FLOATS},
    {"tosa.erf", nullptr, FLOATS},
    {"tosa.exp", nullptr, FLOATS},
    {"tosa.floor", nullptr, FLOATS},
    {"tosa.log", nullptr, FLOATS},
    {"tosa.pow", nullptr, FLOATS},
    {"tosa.reciprocal", nullptr, FLOATS},
    {"tosa.rsqrt", nullptr, FLOATS},
    {"tosa.sigmoid", nullptr, FLOATS},
    {"tosa.sin", nullptr, FLOATS},
    {"tosa.tanh", nullptr, FLOATS},
};

static bool check_domain(MlirOperation op, Domain domain) {
  bool real = type_is_float(type_of(op_result(op, 0)));
  if ((domain == FLOATS && !real) || (domain == INTEGERS && real))
    return op_error(op, "takes only %s", real ? "integers" : "floats");
  for (int i = 0; domain != ANY_NUMBERS && i < 2 && i < mlirOperationGetNumOperands(op); i++)
    if (mlirTypeIsATensor(type_of(op_operand(op, i))) && type_is_float(type_of(op_operand(op, i))) != real)
      return op_error(op, "cannot mix floats and integers");
  return true;
}

static bool touches_exponents(MlirOperation op) {
  bool touches = false;
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
    touches |= holds_exponents(op_operand(op, i));
  return touches || (mlirOperationGetNumResults(op) && holds_exponents(op_result(op, 0)));
}

static bool computes(MlirOperation op) {
  if (op_is(op, "tosa.cast") || op_is(op, "tosa.select"))
    return false;
  return is_among(op, elementwise_patterns) || is_among(op, summing_patterns) ||
         is_among(op, window_patterns) || is_among(op, quantized_patterns);
}

bool check_shapes(Arena *arena, MlirOperation op) {
  if (touches_exponents(op) && computes(op))
    return op_error(op, "cannot compute with f8E8M0FNU, which has no sign and no zero; cast it first");
  for (int i = 0; i < COUNT(rules); i++)
    if (op_is(op, rules[i].name))
      return (!rules[i].check || rules[i].check(arena, op)) && check_domain(op, rules[i].domain);
  return true;
}
