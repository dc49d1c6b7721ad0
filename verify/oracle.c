#include "verify/oracle.h"

#include "driver/tensor_type.h"
#include "runtime/compare.h"

#include <math.h>
#include <string.h>

// An fp8 counts only where the graph rounds to it. One that is only read is exact.
static const struct {
  const char *prefix; // of the element type
  bool only_if_cast;
  double bound;
} bounds[] = {
    {"f8E5", true, 1.5e-1}, {"f8E4", true, 8e-2}, {"bf16", false, 2.5e-2},
    {"f16", false, 4e-3},   {"", false, 5e-5},
};

static double bound_for(Arena *arena, MlirValue value, bool is_cast) {
  const char *element = type_text(arena, element_type(type_of(value)));
  int row = 0;
  while (strncmp(element, bounds[row].prefix, strlen(bounds[row].prefix)) != 0 ||
         (bounds[row].only_if_cast && !is_cast))
    row++;
  return bounds[row].bound;
}

typedef struct {
  double bound;
  bool has_exp, has_matmul;
} Survey;

static void survey_function(Arena *arena, MlirOperation function, Survey *survey) {
  Operations ops = ops_within(arena, function);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.at[i];
    for (int operand = 0; operand < mlirOperationGetNumOperands(op); operand++) {
      MlirValue value = op_operand(op, operand);
      survey->bound = fmax(survey->bound, bound_for(arena, value, op_is(defining_op(value), "tosa.cast")));
    }
    survey->has_exp |= op_is(op, "tosa.exp");
    survey->has_matmul |= op_is(op, "tosa.matmul");
    if (op_is(op, "func.call")) {
      MlirStringRef callee = mlirFlatSymbolRefAttrGetValue(op_attribute(op, "callee"));
      survey_function(arena, symbol_named(mlirOperationGetParentOperation(function), callee), survey);
    }
  }
}

static bool add_tensor(Arena *arena, Tensors *list, TensorType type, Error *error) {
  type.element = reference_element(type.element);
  PUSH(arena, *list, (Tensor){});
  return tensor_create(&type, &list->at[list->count - 1], error);
}

void free_tensors(Tensors list) {
  for (int i = 0; i < list.count; i++)
    tensor_free(&list.at[i]);
}

// A fused attention never lets NaN in an unused cache slot reach a result, so there it is read as zero.
static void copy_input(const Tensor *from, Reading reading, Tensor *to) {
  if (element_info(from->type.element)->kind != NUMBER_FLOAT) {
    memcpy(to->data, from->data, tensor_bytes(&from->type));
    return;
  }
  for (int64_t i = 0, count = tensor_elements(&from->type); i < count; i++) {
    double value = tensor_get(from, i);
    tensor_set(to, i, reading == READ_AS_FUSED && isnan(value) ? 0 : value);
  }
}

static bool compute(Arena *arena, MlirOperation function, const Tensor *inputs, Reading reading,
                    Tensors *out_results) {
  MlirType signature = mlirTypeAttrGetValue(op_attribute(function, "function_type"));
  MlirLocation location = mlirOperationGetLocation(function);
  Tensors wide_inputs = {};
  Error error;
  bool ok = true;
  for (int i = 0; ok && i < mlirFunctionTypeGetNumInputs(signature); i++) {
    ok = add_tensor(arena, &wide_inputs, inputs[i].type, &error) || error_at(location, "%s", error.message);
    if (ok)
      copy_input(&inputs[i], reading, &wide_inputs.at[i]);
  }
  for (int i = 0; ok && i < mlirFunctionTypeGetNumResults(signature); i++) {
    TensorType type;
    ok = tensor_type_of(mlirFunctionTypeGetResult(signature, i), location, &type) &&
         (add_tensor(arena, out_results, type, &error) || error_at(location, "%s", error.message));
  }
  ok = ok && compute_reference(function, reading, wide_inputs, *out_results);
  free_tensors(wide_inputs);
  return ok;
}

static bool any_nan(Tensors list) {
  for (const Tensor *tensor = list.at; tensor < list.at + list.count; tensor++)
    for (int64_t i = 0, count = tensor_elements(&tensor->type); i < count; i++)
      if (isnan(tensor_get(tensor, i)))
        return true;
  return false;
}

bool oracle_compute(MlirOperation function, const Tensor *inputs, Oracle *out_oracle) {
  *out_oracle = (Oracle){};
  Arena *arena = &out_oracle->arena;
  if (!compute(arena, function, inputs, READ_LITERALLY, &out_oracle->literal))
    return false;
  Survey survey = {};
  survey_function(arena, function, &survey);
  out_oracle->bound = survey.bound;
  bool may_differ = survey.has_exp && survey.has_matmul && any_nan(out_oracle->literal);
  return !may_differ || compute(arena, function, inputs, READ_AS_FUSED, &out_oracle->fused);
}

static void allow_fused_answer(const Tensor *got, const Tensor *fused, Tensor *expected) {
  for (int64_t i = 0, count = tensor_elements(&got->type); i < count; i++)
    if (isnan(tensor_get(expected, i)) && !isnan(tensor_get(got, i)))
      tensor_set(expected, i, tensor_get(fused, i));
}

const Tensor *oracle_kindest(Oracle *oracle) {
  for (int i = 0; i < oracle->fused.count; i++)
    allow_fused_answer(&oracle->fused.at[i], &oracle->fused.at[i], &oracle->literal.at[i]);
  return oracle->literal.at;
}

int64_t oracle_count_wrong(Oracle *oracle, int result, const Tensor *got, Text *out_report) {
  Tensor *expected = &oracle->literal.at[result];
  if (oracle->fused.count)
    allow_fused_answer(got, &oracle->fused.at[result], expected);
  return count_wrong(got, expected, oracle->bound, out_report);
}

bool oracle_judge(Oracle *oracle, const Tensor *results, Text *out_report) {
  bool right = true;
  for (int i = 0; i < oracle->literal.count; i++) {
    text_printf(out_report, "result %d, %s: ", i, tensor_label(&results[i].type).chars);
    right &= !oracle_count_wrong(oracle, i, &results[i], out_report);
    text_printf(out_report, "\n");
  }
  return right;
}

void oracle_free(Oracle *oracle) {
  free_tensors(oracle->literal);
  free_tensors(oracle->fused);
  arena_free(&oracle->arena);
}
