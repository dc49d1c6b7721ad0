#include "verify/test_data.h"

#include "driver/tensor_type.h"
#include "runtime/inputs.h"
#include "support/numbers.h"
#include "support/stack.h"
#include "verify/uses.h"

#include <math.h>

static double listed_value(MlirAttribute values, int64_t i) {
  i %= mlirDenseArrayGetNumElements(values);
  if (mlirAttributeIsADenseI32Array(values))
    return (double)mlirDenseI32ArrayGetElement(values, i);
  if (mlirAttributeIsADenseI64Array(values))
    return (double)mlirDenseI64ArrayGetElement(values, i);
  return (double)mlirDenseF32ArrayGetElement(values, i);
}

static bool repeat_values(MlirAttribute values, Tensor *tensor, Error *error) {
  bool numbers = mlirAttributeIsADenseI32Array(values) || mlirAttributeIsADenseI64Array(values) ||
                 mlirAttributeIsADenseF32Array(values);
  if (!numbers || !mlirDenseArrayGetNumElements(values))
    return fail(error, "rock.values must list numbers, as in array<i32: 7, 9> or array<f32: 0.5>");
  for (int64_t i = 0; i < tensor_elements(&tensor->type); i++) {
    double value = listed_value(values, i);
    uint64_t bits;
    if (!element_convert(ELEMENT_F64, element_from_double(ELEMENT_F64, value), tensor->type.element, &bits))
      return fail(error, "rock.values holds %g, which is no %s", value,
                  element_info(tensor->type.element)->name);
    tensor_set_bits(tensor, i, bits);
  }
  return true;
}

// Steps through the range by about its golden section, from a random start. The values then look scattered,
// yet none repeats before all have come, as the indices of a scatter must not.
static void make_distinct(Tensor *tensor, Range range) {
  range.high = (int64_t)fmin((double)range.high, element_largest(tensor->type.element));
  int64_t size = larger(range.high - range.low + 1, 1), step = (size * 618 / 1000) + 1;
  while (gcd(step, size) != 1)
    step++;
  for (int64_t i = 1; i < tensor_elements(&tensor->type); i++) {
    int64_t previous = (int64_t)tensor_get(tensor, i - 1) - range.low;
    tensor_set(tensor, i, (double)(range.low + floor_mod(previous + step, size)));
  }
}

// Weights are scaled so that their sums have a deviation of about 2. Deep graphs then stay within f16, an
// activation sees its curved part, and a softmax weighs more than one key.
static void scale_weights(Tensor *tensor, int64_t sum_length) {
  double scale = exp2(round(1 - (log2((double)sum_length) / 2)));
  for (int64_t i = 0; i < tensor_elements(&tensor->type); i++)
    tensor_set(tensor, i, tensor_get(tensor, i) * scale);
}

// The scales of neighbouring blocks differ, but by so little that every block counts in a sum.
static bool draw_scales(const TensorType *type, uint64_t seed, Tensor *out_tensor, Error *error) {
  TensorType codes = *type;
  codes.element = ELEMENT_UI8;
  int one = element_info(type->element)->bias;
  bool ok = tensor_random(&codes, seed, one - 3, one, out_tensor, error);
  out_tensor->type = *type;
  return ok;
}

typedef struct {
  MlirValue argument;
  bool is_index, holds_fields;
  Range range;
  int64_t sum_length;
} Uses;

static bool follow_uses(void *argument) {
  Uses *uses = argument;
  Arena arena = {};
  MlirType type = type_of(uses->argument);
  if (type_is_float(type))
    uses->sum_length = weighted_sum_length(&arena, uses->argument);
  else
    uses->is_index = type_bits(type) > 1 && valid_range(&arena, uses->argument, &uses->range);
  uses->holds_fields = !type_is_float(type) && holds_fields(&arena, uses->argument);
  arena_free(&arena);
  return true;
}

static bool draw_random(MlirValue argument, const TensorType *type, uint64_t seed, Tensor *out_tensor,
                        Error *error) {
  if (type->element == ELEMENT_F8E8M0FNU)
    return draw_scales(type, seed, out_tensor, error);
  Uses uses = {.argument = argument};
  on_large_stack(follow_uses, &uses);
  Range range = uses.range;
  int64_t half =
      uses.holds_fields ? 1LL << (smaller(element_info(type->element)->bits, 32) - 1) : INT8_MAX + 1;
  if (!uses.is_index)
    range = element_info(type->element)->kind == NUMBER_UNSIGNED ? (Range){0, (2 * half) - 1}
                                                                 : (Range){-half, half - 1};
  if (!tensor_random(type, seed, range.low, range.high, out_tensor, error))
    return false;
  if (element_is_packed(type->element)) // it has too few values to scale them, or to keep them distinct
    return true;
  if (uses.sum_length)
    scale_weights(out_tensor, uses.sum_length);
  if (uses.is_index)
    make_distinct(out_tensor, range);
  return true;
}

bool draw_argument(MlirOperation function, int position, uint64_t seed, Tensor *out_tensor) {
  MlirValue argument = mlirBlockGetArgument(op_block(function, 0), position);
  MlirAttribute values = argument_attribute(function, position, "rock.values");
  MlirLocation location = mlirValueGetLocation(argument);
  TensorType type;
  Error error;
  *out_tensor = (Tensor){};
  if (!tensor_type_of(type_of(argument), location, &type))
    return false;
  bool ok = values.ptr ? tensor_create(&type, out_tensor, &error) && repeat_values(values, out_tensor, &error)
                       : draw_random(argument, &type, (seed << 16) + (uint64_t)position, out_tensor, &error);
  return ok || error_at(location, "%s", error.message);
}
