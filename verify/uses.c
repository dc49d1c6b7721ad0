#include "verify/uses.h"

#include "support/numbers.h"
#include "support/table.h"
#include "support/tosa.h"

// Beyond any index, and small enough that the product of two bounds does not overflow.
static const Range anything = {-INT32_MAX, INT32_MAX};

// Ops whose result holds nothing but values of their first operand.
static const char *const views[] = {"tosa.reshape",
                                    "tosa.transpose",
                                    "tosa.tile",
                                    "tosa.slice",
                                    "tosa.reverse",
                                    "tosa.pad",
                                    "tosa.cast",
                                    "tosa.identity",
                                    "tosa.gather",
                                    "tosa.scatter",
                                    "tosa.clamp",
                                    "tosa.reduce_max",
                                    "tosa.reduce_min",
                                    "tensor.expand_shape",
                                    "tensor.collapse_shape",
                                    "tensor.extract_slice",
                                    nullptr};
// Likewise, but of any operand.
static const char *const choices[] = {"tosa.select", "tosa.concat", "tosa.maximum", "tosa.minimum", nullptr};
static const char *const comparisons[] = {"tosa.greater", "tosa.greater_equal", "tosa.equal", nullptr};
static const char *const shifts[] = {"tosa.logical_left_shift", "tosa.logical_right_shift",
                                     "tosa.arithmetic_right_shift", nullptr};
static const char *const convolutions[] = {"tosa.conv2d", "tosa.conv3d", "tosa.transpose_conv2d",
                                           "rock.transposed_convolution", nullptr};

static bool passes_on(MlirOperation op, int operand) {
  return op_among(op, choices) || (operand == 0 && op_among(op, views));
}

#define FOR_EACH_USE(use, value)                                                                             \
  for (MlirOpOperand use = mlirValueGetFirstUse(value); use.ptr; use = mlirOpOperandGetNextUse(use))

static bool is_known(Range range) { return range.low > anything.low || range.high < anything.high; }

static Range bounded(int64_t low, int64_t high) {
  return low <= high && low >= anything.low && high <= anything.high ? (Range){low, high} : anything;
}

static Range range_of_elements(MlirAttribute elements) {
  MlirType type = mlirAttributeGetType(elements);
  if (!mlirAttributeIsADenseIntElements(elements) || (type_bits(type) != 32 && type_bits(type) != 64))
    return anything;
  int64_t count = mlirDenseElementsAttrIsSplat(elements) ? 1 : element_count(type);
  int64_t low = INT64_MAX, high = INT64_MIN;
  for (int64_t i = 0; i < count; i++) {
    int64_t value = type_bits(type) == 32 ? mlirDenseElementsAttrGetInt32Value(elements, i)
                                          : mlirDenseElementsAttrGetInt64Value(elements, i);
    low = smaller(low, value);
    high = larger(high, value);
  }
  return bounded(low, high);
}

typedef struct {
  Table held, allowed; // each from a value to its Range
} Ranges;

static Range remember(Table *table, MlirValue value, Range range) {
  table_put(table, value.ptr, arena_copy(table->arena, &range, sizeof range));
  return range;
}

// The values in a tensor that is computed from constants, such as a ramp.
static Range held_by(Ranges *ranges, MlirValue value) {
  const Range *known = table_get(&ranges->held, value.ptr);
  MlirOperation op = defining_op(value);
  if (known || !op.ptr)
    return known ? *known : anything;
  Range range = anything;
  if (op_is(op, "tosa.const") || op_is(op, "arith.constant")) {
    range = range_of_elements(op_attribute(op, op_is(op, "tosa.const") ? "values" : "value"));
  } else if (op_among(op, views)) {
    range = held_by(ranges, op_operand(op, 0));
  } else if (op_is(op, "tosa.add") || op_is(op, "tosa.sub") || op_is(op, "tosa.mul")) {
    Range x = held_by(ranges, op_operand(op, 0)), y = held_by(ranges, op_operand(op, 1));
    if (op_is(op, "tosa.add"))
      range = bounded(x.low + y.low, x.high + y.high);
    else if (op_is(op, "tosa.sub"))
      range = bounded(x.low - y.high, x.high - y.low);
    else if (x.low >= 0 && y.low >= 0)
      range = bounded(x.low * y.low, x.high * y.high);
  }
  return remember(&ranges->held, value, range);
}

static Range allowed_for(Ranges *ranges, MlirValue value);

// The values of one operand for which the result of an arithmetic op stays in `result`.
static Range solve(Ranges *ranges, MlirOperation op, int operand, Range result) {
  Range other = held_by(ranges, op_operand(op, !operand));
  if (op_is(op, "tosa.mul") && other.low > 0)
    return bounded(ceil_div(result.low, other.low), floor_div(result.high, other.high));
  if (op_is(op, "tosa.intdiv") && other.low > 0)
    return bounded(result.low * other.high, ((result.high + 1) * other.low) - 1);
  if (!is_known(other))
    other = (Range){}; // a run-time term: assume that it is small
  if (op_is(op, "tosa.add"))
    return bounded(result.low - other.low, result.high - other.high);
  if (op_is(op, "tosa.sub"))
    return operand == 0 ? bounded(result.low + other.high, result.high + other.low)
                        : bounded(other.high - result.high, other.low - result.low);
  return anything;
}

static Range allowed_by_use(Ranges *ranges, MlirOperation op, int operand) {
  if (op_is(op, "rock.histogram"))
    return bounded(0, extent_of(op_result(op, 0), 1) - 1);
  if (operand == 2 && op_is(op, "rock.grouped_matmul"))
    return bounded(0, extent_of(op_result(op, 0), 0));
  if (operand == 1 &&
      (op_is(op, "tosa.gather") || op_is(op, "tosa.scatter") || op_is(op, "rock.scatter_add")))
    return bounded(0, mlirShapedTypeGetDimSize(type_of(op_operand(op, 0)), 1) - 1);
  if (operand == 1 && op_is(op, "tosa.intdiv"))
    return bounded(1, INT8_MAX);
  if (operand == 1 && op_among(op, shifts))
    return bounded(0, type_bits(type_of(op_operand(op, 0))) - 1);
  if (op_among(op, comparisons)) {
    // The ramp's first value is left out: as an exclusive length it would mask every key.
    Range ramp = held_by(ranges, op_operand(op, !operand));
    return is_known(ramp) ? bounded(ramp.low + 1, ramp.high) : anything;
  }
  if (mlirOperationGetNumResults(op) != 1 || holds_floats(op_result(op, 0)))
    return anything;
  Range result = allowed_for(ranges, op_result(op, 0));
  if (!is_known(result) || passes_on(op, operand))
    return result;
  return operand < 2 && mlirOperationGetNumOperands(op) >= 2 ? solve(ranges, op, operand, result) : anything;
}

// A use that contradicts the others is passed over. The reference is safe on any index all the same.
static Range allowed_for(Ranges *ranges, MlirValue value) {
  const Range *known = table_get(&ranges->allowed, value.ptr);
  if (known)
    return *known;
  Range range = anything;
  FOR_EACH_USE(use, value) {
    Range wanted =
        allowed_by_use(ranges, mlirOpOperandGetOwner(use), (int)mlirOpOperandGetOperandNumber(use));
    if (wanted.low <= range.high && range.low <= wanted.high)
      range = (Range){larger(range.low, wanted.low), smaller(range.high, wanted.high)};
  }
  return remember(&ranges->allowed, value, range);
}

bool valid_range(Arena *arena, MlirValue argument, Range *out_range) {
  *out_range = allowed_for(&(Ranges){{.arena = arena}, {.arena = arena}}, argument);
  return is_known(*out_range);
}

// `visited` has a table for before the shift, and one for after it.
static bool reaches_mask(Table visited[2], MlirValue value, bool is_shifted) {
  Table *seen = is_shifted ? &visited[1] : &visited[0];
  if (table_get(seen, value.ptr))
    return false;
  table_put(seen, value.ptr, value.ptr);
  FOR_EACH_USE(use, value) {
    MlirOperation op = mlirOpOperandGetOwner(use);
    int operand = (int)mlirOpOperandGetOperandNumber(use);
    bool shifts_it = operand == 0 && op_among(op, shifts);
    if (is_shifted && op_is(op, "tosa.bitwise_and"))
      return true;
    if ((shifts_it || passes_on(op, operand)) &&
        reaches_mask(visited, op_result(op, 0), is_shifted || shifts_it))
      return true;
  }
  return false;
}

bool holds_fields(Arena *arena, MlirValue argument) {
  return reaches_mask((Table[]){{.arena = arena}, {.arena = arena}}, argument, false);
}

// Besides views, the steps by which a new key is rotated and joins its cache.
static bool keeps_scale(MlirOperation op, int operand) {
  return passes_on(op, operand) || op_is(op, "tosa.scatter") || op_is(op, "tosa.add") ||
         (operand == 0 && op_is(op, "tosa.mul"));
}

static int64_t find_sum_length(Table *visited, MlirValue value) {
  if (table_get(visited, value.ptr))
    return 0;
  table_put(visited, value.ptr, value.ptr);
  FOR_EACH_USE(use, value) {
    MlirOperation op = mlirOpOperandGetOwner(use);
    int operand = (int)mlirOpOperandGetOperandNumber(use);
    MlirType type = type_of(value);
    if (operand == 1 && op_is(op, "tosa.matmul"))
      return mlirShapedTypeGetDimSize(type, 1);
    if (operand == 1 && op_among(op, convolutions))
      return element_count(type) / mlirShapedTypeGetDimSize(type, 0);
    int64_t length = keeps_scale(op, operand) ? find_sum_length(visited, op_result(op, 0)) : 0;
    if (length)
      return length;
  }
  return 0;
}

int64_t weighted_sum_length(Arena *arena, MlirValue argument) {
  return find_sum_length(&(Table){.arena = arena}, argument);
}
