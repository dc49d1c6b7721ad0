// Rewrites each function of the migraphx dialect in place. Its arguments and results become their flat
// storage.
#include "conversion/migraphx-to-tosa/migraphx.h"

#include "dialect/arch.h"
#include "runtime/tensor.h"
#include "support/table.h"
#include "transforms/passes.h"

#include <string.h>

enum { MAX_STORAGE_BITS = 40 };

typedef struct {
  Arena *arena;
  Table tensors; // by value of the dialect
} Translation;

// TOSA's integers have no sign, unless they are unsigned.
static bool read_type(Arena *arena, MlirType type, MlirLocation location, Strided *out) {
  if (!is_strided(type))
    return error_at(location, "%s cannot stand beside values of the migraphx dialect",
                    type_text(arena, type));
  *out = strided_of(arena, type);
  if (mlirTypeIsAInteger(out->element) && mlirIntegerTypeIsSigned(out->element))
    out->element = element_type(out->element);
  double elements = 1, reach = 1;
  bool is_known = out->rank < TENSOR_MAX_RANK;
  for (int axis = 0; is_known && axis < out->rank; axis++) {
    is_known = out->lengths[axis] >= 1 && out->strides[axis] >= 0;
    elements *= (double)out->lengths[axis];
    reach += ((double)out->lengths[axis] - 1) * (double)out->strides[axis];
  }
  if (!is_known)
    return error_at(location, "%s needs constant strides, and under %d constant lengths of 1 or more",
                    type_text(arena, type), TENSOR_MAX_RANK);
  return (elements <= 1LL << MAX_STORAGE_BITS && reach <= 1LL << MAX_STORAGE_BITS) ||
         error_at(location, "%s has more than 2^%d elements", type_text(arena, type), MAX_STORAGE_BITS);
}

static const SpellingRow *row_of(MlirOperation op) {
  const SpellingRow *tables[] = {view_spellings, arithmetic_spellings, product_spellings};
  const OpDef *def = bridge_op_def(op);
  size_t prefix = strlen("migraphx.");
  for (int i = 0; def && !strncmp(def->name, "migraphx.", prefix) && i < COUNT(tables); i++)
    for (const SpellingRow *row = tables[i]; row->name; row++)
      if (!strcmp(row->name, def->name + prefix))
        return row;
  return nullptr;
}

static Values tensors_for(const Translation *t, MlirOperation op) {
  Values tensors = {};
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
    PUSH(t->arena, tensors, (MlirValue){table_get(&t->tensors, op_operand(op, i).ptr)});
  return tensors;
}

static bool translate_op(Translation *t, MlirOperation op) {
  const SpellingRow *row = row_of(op);
  if (!row)
    return op_error(op, "cannot stand among ops of the migraphx dialect");
  Builder b = builder_before(t->arena, op);
  Spelling s = {.b = &b, .op = op, .operands = tensors_for(t, op), .tosa = row->tosa};
  if (!read_type(t->arena, type_of(op_result(op, 0)), b.location, &s.result))
    return false;
  MlirValue tensor = row->spell(&s);
  if (!tensor.ptr)
    return false;
  tensor = converted(&b, tensor, s.result.element);
  table_put(&t->tensors, op_result(op, 0).ptr, tensor.ptr);
  return same_type(type_of(tensor), mlirRankedTensorTypeGet(s.result.rank, s.result.lengths, s.result.element,
                                                            (MlirAttribute){})) ||
         op_error(op, "gives a %s, and not the lengths that its type says",
                  type_text(t->arena, type_of(tensor)));
}

static bool translate_arguments(Translation *t, MlirBlock body, int count, Types *out_types) {
  Builder b = builder_before(t->arena, mlirBlockGetFirstOperation(body));
  for (int i = 0; i < count; i++) {
    MlirValue old = mlirBlockGetArgument(body, i);
    Strided type;
    b.location = mlirValueGetLocation(old);
    if (!read_type(t->arena, type_of(old), b.location, &type))
      return false;
    PUSH(t->arena, *out_types, tensor_like(NUMBERS(storage_length(type)), type.element));
    table_put(&t->tensors, old.ptr,
              from_storage(&b, mlirBlockAddArgument(body, out_types->at[i], b.location), type).ptr);
  }
  return true;
}

static bool translate_results(Translation *t, MlirOperation end, Types *out_types) {
  Builder b = builder_before(t->arena, end);
  Values results = tensors_for(t, end);
  for (int i = 0; i < results.count; i++) {
    Strided type;
    if (!read_type(t->arena, type_of(op_operand(end, i)), b.location, &type))
      return false;
    results.at[i] = to_storage(&b, results.at[i], type);
    PUSH(t->arena, *out_types, type_of(results.at[i]));
  }
  mlirOperationSetOperands(end, results.count, results.at);
  return true;
}

static bool translate_function(Arena *arena, MlirOperation function) {
  mlirContextGetOrLoadDialect(mlirOperationGetContext(function), string_ref("rock"));
  mlirContextGetOrLoadDialect(mlirOperationGetContext(function), string_ref("tosa"));
  Translation t = {arena, {.arena = arena}};
  MlirBlock body = op_block(function, 0);
  if (mlirBlockGetNextInRegion(body).ptr)
    return op_error(function, "has several blocks; rock does not compile control flow");
  Operations old = {};
  MlirOperation end = mlirBlockGetTerminator(body);
  FOR_EACH_OP(op, body)
    if (!mlirOperationEqual(op, end))
      PUSH(arena, old, op);
  int arguments = (int)mlirBlockGetNumArguments(body);
  Types inputs = {}, outputs = {};
  bool fine = translate_arguments(&t, body, arguments, &inputs);
  for (int i = 0; fine && i < old.count; i++)
    fine = translate_op(&t, old.at[i]);
  if (!fine || !translate_results(&t, end, &outputs))
    return false;
  for (int i = old.count - 1; i >= 0; i--)
    mlirOperationDestroy(old.at[i]);
  while (arguments--)
    mlirBlockEraseArgument(body, 0);
  op_set_attribute(function, "function_type",
                   mlirTypeAttrGet(mlirFunctionTypeGet(mlirOperationGetContext(function), inputs.count,
                                                       inputs.at, outputs.count, outputs.at)));
  if (op_attribute(function, "rock.kernel").ptr || op_attribute(function, "kernel").ptr)
    op_set_attribute(function, ROCK_MIGRAPHX_KERNEL, mlirUnitAttrGet(mlirOperationGetContext(function)));
  return mlirOperationVerify(function);
}

bool translate_migraphx(Arena *arena, MlirOperation module) {
  FOR_EACH_OP(op, op_block(module, 0))
    if (op_is(op, "func.func") && op_block(op, 0).ptr && takes_or_returns(op, is_strided) &&
        !translate_function(arena, op))
      return false;
  return translate_custom_ops(arena, module);
}

bool migraphx_to_tosa(ExprPool *pool, MlirOperation module, const Options *) {
  return translate_migraphx(pool->arena, module);
}
