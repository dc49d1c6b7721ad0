#include "transforms/functions.h"

#include "dialect/kernel.h"
#include "dialect/rock.h"
#include "support/numbers.h"

static bool is_marked(MlirOperation function) {
  return op_attribute(function, "rock.kernel").ptr || op_attribute(function, "kernel").ptr;
}

// Of the functions with a body, only those of the highest rank are compiled.
enum { NO_FUNCTION, PRIVATE, PUBLIC, MARKED };

static int rank_of(MlirOperation op) {
  if (!op_is(op, "func.func") || !op_block(op, 0).ptr)
    return NO_FUNCTION;
  if (is_marked(op))
    return MARKED;
  MlirAttribute visibility = op_attribute(op, "sym_visibility");
  return visibility.ptr && string_is(mlirStringAttrGetValue(visibility), "private") ? PRIVATE : PUBLIC;
}

Operations graph_functions(Arena *arena, MlirOperation module) {
  int highest = PRIVATE;
  FOR_EACH_OP(op, op_block(module, 0))
    highest = (int)larger(highest, rank_of(op));
  Operations functions = {};
  FOR_EACH_OP(op, op_block(module, 0))
    if (rank_of(op) == highest && takes_or_returns(op, mlirTypeIsATensor))
      PUSH(arena, functions, op);
  return functions;
}

MlirAttribute result_attribute(MlirOperation function, int result, const char *name) {
  MlirAttribute all = op_attribute(function, "res_attrs");
  return all.ptr ? mlirDictionaryAttrGetElementByName(mlirArrayAttrGetElement(all, result), string_ref(name))
                 : all;
}

void set_result_attribute(Arena *arena, MlirOperation function, int result, const char *name,
                          MlirAttribute value) {
  MlirContext context = mlirOperationGetContext(function);
  int count =
      (int)mlirFunctionTypeGetNumResults(mlirTypeAttrGetValue(op_attribute(function, "function_type")));
  MlirAttribute before = op_attribute(function, "res_attrs"), *all = NEW(arena, MlirAttribute, count);
  for (int i = 0; i < count; i++)
    all[i] = before.ptr ? mlirArrayAttrGetElement(before, i) : mlirDictionaryAttrGet(context, 0, nullptr);
  MlirNamedAttribute field = named_attribute(name, value);
  all[result] = mlirDictionaryAttrGet(context, 1, &field);
  op_set_attribute(function, "res_attrs", mlirArrayAttrGet(context, count, all));
}

MlirAttribute alias_of_result(MlirOperation function, int result) {
  return result_attribute(function, result, "rock.alias_arg");
}

bool is_graph_op(MlirOperation op) {
  return kernel_form_of(op) || op_is_row(op, &rock_reshape_op) || op_is(op, "tensor.empty") ||
         op_is(op, "arith.constant") || op_is(op, "func.return");
}

bool check_kernel_level(Operations functions) {
  for (int i = 0; i < functions.count; i++)
    FOR_EACH_OP(op, op_block(functions.at[i], 0))
      if (!is_graph_op(op))
        return op_error(op, "is not at the kernel level; run --tosa-to-rock first");
  return true;
}

static bool only_gives_results(MlirOperation op) {
  MlirStringRef name = op_name(op), dialect = mlirStringRefCreate(name.data, 0);
  while (dialect.length < name.length && name.data[dialect.length] != '.')
    dialect.length++;
  bool pure = (string_is(dialect, "tosa") && !op_is(op, "tosa.custom")) || string_is(dialect, "tensor") ||
              is_graph_op(op) || is_source_op(op);
  return pure && mlirOperationGetNumResults(op) > 0;
}

void erase_unused_ops(MlirOperation function) {
  Arena arena = {};
  Operations ops = {};
  FOR_EACH_OP(op, op_block(function, 0))
    PUSH(&arena, ops, op);
  for (int i = ops.count - 1; i >= 0; i--)
    if (only_gives_results(ops.at[i]) && op_is_unused(ops.at[i]))
      mlirOperationDestroy(ops.at[i]);
  arena_free(&arena);
}

MlirValue build_empty(Builder *b, MlirType tensor) { return BUILD(b, "tensor.empty", .type = tensor); }

// arith has no unsigned constants, so the bits go in as they are, under a signless type.
MlirValue build_tensor_constant(Builder *b, MlirAttribute elements) {
  MlirType stated = mlirAttributeGetType(elements), element = element_type(stated);
  MlirStringRef bytes;
  if (!same_type(element, mlirShapedTypeGetElementType(stated)) && bridge_constant_bytes(elements, &bytes)) {
    int64_t count = element_count(stated);
    MlirAttribute signless = mlirDenseElementsAttrRawBufferGet(
        mlirRankedTensorTypeGet(1, &count, element, (MlirAttribute){}), bytes.length, bytes.data);
    if (signless.ptr)
      return BUILD(b, &rock_reshape_op, .groups = {VALUES(build_tensor_constant(b, signless))},
                   .type = stated);
  }
  return BUILD(b, "arith.constant", .type = stated, .attributes = {{"value", elements}});
}

void update_signature(Arena *arena, MlirOperation function) {
  MlirBlock body = op_block(function, 0);
  MlirOperation end = mlirBlockGetTerminator(body);
  Types inputs = {}, results = {};
  for (int i = 0; i < mlirBlockGetNumArguments(body); i++)
    PUSH(arena, inputs, type_of(mlirBlockGetArgument(body, i)));
  for (int i = 0; i < mlirOperationGetNumOperands(end); i++)
    PUSH(arena, results, type_of(op_operand(end, i)));
  op_set_attribute(function, "function_type",
                   mlirTypeAttrGet(mlirFunctionTypeGet(mlirOperationGetContext(function), inputs.count,
                                                       inputs.at, results.count, results.at)));
}
