// The ops that scalar regions need beside those of arith and math.
#include "dialect/kernel.h"
#include "dialect/rock.h"
#include "dialect/rules.h"
#include "scalar/expr.h"

#include "mlir-c/AffineMap.h"

// Whether all that multiplies or divides is a constant or a size.
static bool scales_by_sizes(MlirOperation op, int dimensions, MlirAffineExpr expr, bool must_be_size) {
  if (mlirAffineExprIsASymbol(expr)) {
    MlirValue symbol = op_operand(op, dimensions + (int)mlirAffineSymbolExprGetPosition(expr));
    return !must_be_size || op_is_row(defining_op(symbol), &rock_size_op);
  }
  if (!mlirAffineExprIsABinary(expr))
    return !must_be_size || mlirAffineExprIsAConstant(expr);
  return scales_by_sizes(op, dimensions, mlirAffineBinaryOpExprGetLHS(expr), must_be_size) &&
         scales_by_sizes(op, dimensions, mlirAffineBinaryOpExprGetRHS(expr),
                         must_be_size || !mlirAffineExprIsAAdd(expr));
}

static bool verify_map(MlirOperation op) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(op_attribute(op, "map"));
  int first, inputs = (int)mlirAffineMapGetNumInputs(map);
  if (bridge_operand_group(op, ACCESS_INDICES, &first) != inputs)
    return op_error(op, "needs %d indices for its map", inputs);
  return scales_by_sizes(op, (int)mlirAffineMapGetNumDims(map), mlirAffineMapGetResult(map, 0), false) ||
         op_error(op, "'map' must be %s", index_map_rule.description);
}

static bool verify_size(MlirOperation op) {
  return !type_is_float(type_of(op_result(op, 0))) || op_error(op, "must give an integer");
}

static bool verify_index(MlirOperation op) {
  return type_is_float(type_of(op_result(op, 0))) ? op_error(op, "must give an integer") : verify_map(op);
}

static bool verify_as_index(MlirOperation op) {
  if (type_is_float(type_of(op_operand(op, 0))))
    return op_error(op, "must take an integer");
  return op_integer(op, "low") <= op_integer(op, "high") || op_error(op, "has an empty range");
}

static bool verify_read(MlirOperation op) {
  MlirValue buffer = op_field(op, ACCESS_BUFFER);
  bool may_read_lds =
      is_slot(buffer) && op_is_row(mlirOperationGetParentOperation(op), &rock_blockwise_widen_op);
  if (is_lds_memref(type_of(buffer)) && !may_read_lds)
    return op_error(op, "can read LDS only from a slot, in a rock.blockwise_widen");
  return verify_map(op) && verify_same_element_type(op, op_field(op, ACCESS_BUFFER), op_result(op, 0));
}

static bool verify_write(MlirOperation op) {
  return verify_map(op) &&
         verify_same_element_type(op, op_field(op, ACCESS_BUFFER), op_field(op, WRITE_VALUE));
}

static bool verify_reduction(MlirOperation op) {
  MlirOperation parent = mlirOperationGetParentOperation(op);
  bool is_in_rows = op_is_row(parent, &rock_reduce_op) || op_is_row(parent, &rock_gridwise_rows_op);
  bool is_in_gemm = op_is_row(parent, &rock_gemm_op) || op_is_row(parent, &rock_gridwise_gemm_op);
  bool is_in_a = is_in_gemm && mlirBlockEqual(mlirOperationGetBlock(op), op_block(parent, 0));
  const KernelForm *form = kernel_form_of(parent);
  bool is_in_epilogue = form && form->yielding && op_attribute(parent, "reduces").ptr &&
                        mlirBlockEqual(mlirOperationGetBlock(op), op_block(parent, form->yielding));
  if (!is_in_rows && !is_in_a && !is_in_epilogue)
    return op_error(
        op,
        "must be inside rock.reduce or rock.gridwise_rows, in a GEMM's a, or in an epilogue that reduces");
  return verify_combiner(op);
}

static bool verify_serial(MlirOperation op) {
  MlirBlock body = op_block(op, 0);
  if (mlirBlockGetNumArguments(body) != 1)
    return op_error(op, "must give its region one index");
  if (!verify_scalar_region(op, 0, USES(AXIS_K)))
    return false;
  FOR_EACH_OP(inner, body)
    if (op_is_row(inner, &rock_write_op))
      return op_error(inner, "cannot be part of a serial reduction");
  MlirOperation yield = mlirBlockGetTerminator(body);
  MlirType type = type_of(op_result(op, 0));
  if (mlirOperationGetNumOperands(yield) != 1 || !same_type(type_of(op_operand(yield, 0)), type))
    return op_error(op, "must yield one term, of the type of its result");
  if (serial_depth_within(op) >= MAX_SERIAL_DEPTH)
    return op_error(op, "may be nested at most %d deep", MAX_SERIAL_DEPTH);
  return verify_combines(op, type);
}

static bool verify_ordered(MlirOperation op) {
  MlirOperation parent = mlirOperationGetParentOperation(op);
  if (!op_is_row(parent, &rock_reduce_op) && !op_is_row(parent, &rock_gridwise_rows_op))
    return op_error(op, "must be inside rock.reduce or rock.gridwise_rows");
  return verify_ordering(op);
}

#define INDICES [ACCESS_INDICES] = {"indices", &index_type, VARIADIC}
#define ACCESS(rule)                                                                                         \
  INDICES, [ACCESS_BUFFER] = {"buffer", .type = &(rule)}, [ACCESS_GUARD] = {"guard", &i1_type, OPTIONAL}

const OpDef rock_index_op = {
    .name = "rock.index",
    .syntax = "affine($indices) attr-dict : type($result)",
    .operands = {INDICES},
    .result = {.name = "result", .type = &scalar_type},
    .attributes = {{"map", .rule = &index_map_rule}},
    .traits = OP_PURE,
    .verify = verify_index,
    .summary = "The value of an index map, as a number.",
};

const OpDef rock_nonnegative_op = {
    .name = "rock.nonnegative",
    .syntax = "affine($indices) attr-dict",
    .operands = {INDICES},
    .result = {.name = "result", .type = &i1_type},
    .attributes = {{"map", .rule = &index_map_rule}},
    .traits = OP_PURE,
    .verify = verify_map,
    .summary = "Whether an index map is 0 or more: the test behind pads, concats and ragged edges.",
};

const OpDef rock_as_index_op = {
    .name = "rock.as_index",
    .syntax = "$value from $low to $high attr-dict : type($value)",
    .operands = {{"value", .type = &scalar_type}},
    .result = {.name = "result", .type = &index_type},
    .attributes = {{"low", .rule = &integer_rule}, {"high", .rule = &integer_rule}},
    .traits = OP_PURE,
    .verify = verify_as_index,
    .summary = "Lets an integer of the running kernel into index maps. It must lie in the stated range.",
};

const OpDef rock_size_op = {
    .name = "rock.size",
    .syntax = "$size attr-dict : type($result)",
    .result = {.name = "result", .type = &scalar_type},
    .attributes = {{"size", .rule = &size_rule}},
    .traits = OP_PURE,
    .verify = verify_size,
    .summary = "A size that is chosen at launch. As a symbol of an index map, it may multiply and divide.",
};

const OpDef rock_read_op = {
    .name = "rock.read",
    .syntax = "$buffer affine($indices) if?$guard attr-dict : type($buffer) -> type($result)",
    .operands = {ACCESS(readable_type)},
    .result = {.name = "result", .type = &scalar_type},
    .attributes = {{"map", .rule = &index_map_rule}},
    .traits = OP_READS,
    .verify = verify_read,
    .summary = "One element of a buffer, at a flat index. Where the guard is false, nothing is read.",
};

const OpDef rock_write_op = {
    .name = "rock.write",
    .syntax = "$value to $buffer affine($indices) if?$guard attr-dict : type($value) -> type($buffer)",
    .operands = {ACCESS(buffer_type), [WRITE_VALUE] = {"value", .type = &scalar_type}},
    .attributes = {{"map", .rule = &index_map_rule}},
    .verify = verify_write,
    .summary = "Stores one element at a flat index, unless the guard is false.",
};

const OpDef rock_serial_op = {
    .name = "rock.serial",
    .syntax = "$combiner over $count attr-dict $body : type($result)",
    .result = {.name = "result", .type = &scalar_type},
    .attributes = {{"combiner", .rule = &combiner_rule}, {"count", .rule = &positive_rule}},
    .regions = {"body"},
    .traits = OP_READS,
    .verify = verify_serial,
    .summary = "Combines what its body yields for each index below the count, in order, within one lane.",
};

const OpDef rock_reduction_op = {
    .name = "rock.reduction",
    .syntax = "$combiner of $value attr-dict : type($value) -> type($result)",
    .operands = {{"value", .type = &scalar_type}},
    .result = {.name = "result", .type = &scalar_type},
    .attributes = {{"combiner", .rule = &combiner_rule}},
    .traits = OP_PURE,
    .verify = verify_reduction,
    .summary =
        "Combines a value over the axis k of its kernel, or in an epilogue over the axes that it reduces.",
};

const OpDef rock_prefix_op = {
    .name = "rock.prefix",
    .syntax = "$combiner of $value attr-dict : type($value) -> type($result)",
    .operands = {{"value", .type = &scalar_type}},
    .result = {.name = "result", .type = &scalar_type},
    .attributes = {{"combiner", .rule = &combiner_rule}},
    .traits = OP_PURE,
    .verify = verify_ordered,
    .summary = "Combines a value over the axis k of its kernel, up to and including this k.",
};

const OpDef rock_sorted_op = {
    .name = "rock.sorted",
    .syntax = "$value attr-dict : type($value) -> type($result)",
    .operands = {{"value", .type = &scalar_type}},
    .result = {.name = "result", .type = &scalar_type},
    .traits = OP_PURE,
    .verify = verify_ordered,
    .summary = "The kth smallest of the values that an integer takes along the axis k of its kernel.",
};

const OpDef rock_yield_op = {
    .name = "rock.yield",
    .syntax = "$values attr-dict :?type($values)",
    .operands = {{"values", &scalar_type, VARIADIC}},
    .traits = OP_PURE | OP_TERMINATOR,
    .summary = "Ends a region, with its values.",
};
