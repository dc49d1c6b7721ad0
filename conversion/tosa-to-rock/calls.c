// Inlines the calls in a graph. Upstream's inliner would also rewrite functions that are not rock's to touch.
#include "conversion/tosa-to-rock/patterns.h"

enum { MAX_CALL_DEPTH = 64, MAX_GRAPH_OPS = 200000 };

static bool inline_calls_at(MlirSymbolTable symbols, MlirOperation function, int depth, int *ops) {
  FOR_EACH_OP(call, op_block(function, 0)) {
    if (++*ops > MAX_GRAPH_OPS)
      return error_at(mlirOperationGetLocation(call),
                      "with its calls inlined, this graph passes the limit of %d ops", MAX_GRAPH_OPS);
    if (!op_is(call, "func.call"))
      continue;
    MlirStringRef name = mlirFlatSymbolRefAttrGetValue(op_attribute(call, "callee"));
    MlirOperation callee = mlirSymbolTableLookup(symbols, name);
    if (!op_block(callee, 0).ptr || mlirBlockGetNextInRegion(op_block(callee, 0)).ptr)
      return op_error(call, "calls @%.*s, which has no body of one block", (int)name.length, name.data);
    if (depth == MAX_CALL_DEPTH)
      return op_error(call, "is recursive, or nested more than %d deep", MAX_CALL_DEPTH);
    MlirOperation copy = mlirOperationClone(callee);
    if (!inline_calls_at(symbols, copy, depth + 1, ops)) {
      mlirOperationDestroy(copy);
      return false;
    }
    MlirBlock body = op_block(copy, 0);
    MlirOperation results = mlirBlockGetTerminator(body);
    for (int i = 0; i < mlirOperationGetNumOperands(call); i++)
      mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(body, i), op_operand(call, i));
    for (int i = 0; i < mlirOperationGetNumResults(call); i++)
      mlirValueReplaceAllUsesOfWith(op_result(call, i), op_operand(results, i));
    FOR_EACH_OP(op, body)
      if (!mlirOperationEqual(op, results))
        mlirOperationMoveBefore(op, call);
    mlirOperationDestroy(copy);
    mlirOperationDestroy(call);
  }
  return true;
}

bool inline_calls(MlirOperation function) {
  MlirSymbolTable symbols = mlirSymbolTableCreate(mlirOperationGetParentOperation(function));
  bool inlined = inline_calls_at(symbols, function, 0, &(int){0});
  mlirSymbolTableDestroy(symbols);
  return inlined;
}
