// A cast to 16 bits may skip its rounding only if it is the sole user of a value that the graph computes: it
// then says how that value is stored. Any other cast is there for its rounding, as in x - f32(bf16(x)).
#include "conversion/tosa-to-rock/patterns.h"

static bool has_one_use(MlirValue value) {
  return mlirOpOperandIsNull(mlirOpOperandGetNextUse(mlirValueGetFirstUse(value)));
}

// A widening cast computes nothing either.
static bool only_widens(MlirOperation op) {
  return op_is(op, "tosa.cast") &&
         type_bits(type_of(op_operand(op, 0))) <= type_bits(type_of(op_result(op, 0)));
}

static bool is_private_and_computed(MlirValue value) {
  MlirOperation op = defining_op(value);
  if (!op.ptr || !has_one_use(value) || !mlirOperationGetNumOperands(op))
    return false;
  if (!is_among(op, view_patterns) && !only_widens(op))
    return true;
  bool joins = op_is(op, "tosa.concat") || op_is(op, "tensor.concat");
  int sources = joins ? (int)mlirOperationGetNumOperands(op) : 1;
  for (int i = 0; i < sources; i++)
    if (!is_private_and_computed(op_operand(op, i)))
      return false;
  return !op_is(op, "tosa.scatter") || is_private_and_computed(op_operand(op, 2));
}

void mark_casts(MlirOperation function) {
  FOR_EACH_OP(op, op_block(function, 0))
    if (op_is(op, "tosa.cast") && is_narrow_float(type_of(op_result(op, 0))) &&
        !is_private_and_computed(op_operand(op, 0)))
      op_set_attribute(op, MUST_ROUND, flag_attribute(mlirOperationGetContext(op), true));
}
