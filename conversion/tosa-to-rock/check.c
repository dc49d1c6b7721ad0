// Refuses graphs that rock cannot compile, before any of them is rewritten.
#include "conversion/tosa-to-rock/patterns.h"

#include "dialect/sized.h"
#include "runtime/tensor.h"
#include "scalar/constants.h"
#include "scalar/packed.h"
#include "transforms/graph.h"
#include "transforms/packed_tensors.h"

enum { MAX_TENSOR_GIB = 1024 };

// Unsigned values are computed in a wider signed type, and ui64 has none.
static bool is_computable(MlirType type) {
  MlirType stated = mlirShapedTypeGetElementType(type);
  return element_type_of(type, &(ElementType){}) &&
         !(mlirTypeIsAInteger(stated) && mlirIntegerTypeIsUnsigned(stated) && type_bits(type) == 64);
}

static bool check_tensor(Arena *arena, MlirLocation location, const char *what, MlirType type) {
  const char *fault = nullptr;
  double bytes = type_bytes(type);
  for (int i = 0; mlirTypeIsARankedTensor(type) && i < mlirShapedTypeGetRank(type); i++)
    bytes *= (double)mlirShapedTypeGetDimSize(type, i);
  if (!mlirTypeIsATensor(type))
    fault = "which is not a tensor";
  else if (!mlirTypeIsARankedTensor(type))
    fault = "which has no rank; rock needs static shapes, or dimensions with named sizes";
  else if (!mlirShapedTypeHasStaticShape(type))
    fault = "which has a dynamic dimension; give it a number, or the name of a --size, with --shape";
  else if (mlirShapedTypeGetRank(type) > TENSOR_MAX_RANK)
    fault = arena_printf(arena, "whose rank is above the limit of %d", TENSOR_MAX_RANK);
  else if (!is_computable(type))
    fault = "whose element type rock does not support";
  else if (bytes == 0)
    fault = "which has no elements";
  else if (bytes > (double)MAX_TENSOR_GIB * (1 << 30))
    fault = arena_printf(arena, "which is larger than the limit of %d GiB", MAX_TENSOR_GIB);
  return !fault || error_at(location, "%s has type %s, %s", what, type_text(arena, type), fault);
}

static bool check_parameter(ExprPool *pool, MlirLocation location, const char *what, MlirType type) {
  if (!check_tensor(pool->arena, location, what, type))
    return false;
  return !is_packed(type) || fills_whole_bytes(pool, type) ||
         error_at(location,
                  "%s packs %d elements together, so its rows must be a multiple of that at every size", what,
                  packed_group(type).elements);
}

// A newer MLIR writes this property on every cast. Its default, false, means what MLIR 22 does.
static bool casts_from_unsigned(MlirOperation op) {
  MlirAttribute flag = op_attribute(op, "input_unsigned");
  if (!op_is(op, "tosa.cast") || !flag.ptr)
    return false;
  return !mlirAttributeIsABool(flag) || mlirBoolAttrGetValue(flag);
}

static bool check_op(Arena *arena, MlirOperation op) {
  for (int i = 0; i < mlirOperationGetNumResults(op); i++) {
    MlirType type = type_of(op_result(op, i));
    if (mlirTypeIsATensor(type) && !op_is_unused(op) &&
        !check_tensor(arena, mlirOperationGetLocation(op),
                      arena_printf(arena, "the result of %s", string_copy(arena, op_name(op))), type))
      return false;
  }
  if (casts_from_unsigned(op))
    return op_error(op, "has input_unsigned, which is not in the TOSA of MLIR 22; use an unsigned type");
  return op_is_unused(op) || check_shapes(arena, op);
}

static bool check_aliases(Arena *arena, MlirOperation function) {
  MlirBlock body = op_block(function, 0);
  MlirOperation results = mlirBlockGetTerminator(body);
  int arguments = (int)mlirBlockGetNumArguments(body);
  bool *updated = NEW(arena, bool, arguments);
  for (int i = 0; i < mlirOperationGetNumOperands(results); i++) {
    MlirAttribute alias = alias_of_result(function, i);
    if (!alias.ptr)
      continue;
    MlirLocation location = mlirOperationGetLocation(function);
    if (!mlirAttributeIsAInteger(alias))
      return error_at(location, "rock.alias_arg of result %d must be the number of an argument", i);
    long argument = (long)mlirIntegerAttrGetValueInt(alias);
    if (argument < 0 || argument >= arguments)
      return error_at(location, "rock.alias_arg of result %d is %ld, but the function has only %d arguments",
                      i, argument, arguments);
    MlirType have = type_of(mlirBlockGetArgument(body, argument)), want = type_of(op_operand(results, i));
    if (!same_type(have, want))
      return error_at(location, "rock.alias_arg joins result %d of type %s to argument %ld of type %s", i,
                      type_text(arena, want), argument, type_text(arena, have));
    if (updated[argument])
      return error_at(location, "rock.alias_arg names argument %ld for two results", argument);
    updated[argument] = true;
  }
  return true;
}

static bool check_arguments(ExprPool *pool, MlirOperation function, bool with_names) {
  MlirBlock body = op_block(function, 0);
  for (int i = 0; i < mlirBlockGetNumArguments(body); i++) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    bool has_names = argument_attribute(function, i, ROCK_SHAPE).ptr;
    if (has_names == with_names &&
        !check_parameter(pool, mlirValueGetLocation(argument), arena_printf(pool->arena, "argument %d", i),
                         type_of(argument)))
      return false;
  }
  return true;
}

static bool check_results(ExprPool *pool, MlirOperation results) {
  for (int i = 0; i < mlirOperationGetNumOperands(results); i++)
    if (!check_parameter(pool, mlirOperationGetLocation(results), arena_printf(pool->arena, "result %d", i),
                         type_of(op_operand(results, i))))
      return false;
  return true;
}

bool check_graph(ExprPool *pool, MlirOperation function) {
  MlirBlock body = op_block(function, 0);
  if (mlirBlockGetNextInRegion(body).ptr)
    return op_error(function, "has several blocks; rock does not compile control flow");
  // An argument whose sizes have names is still dynamic if another is at fault, so those others come first.
  if (!check_arguments(pool, function, false) || !check_arguments(pool, function, true))
    return false;
  Arena arena = {};
  bool fine = true;
  FOR_EACH_OP(op, body)
    fine = fine && check_op(&arena, op);
  fine = fine && check_results(pool, mlirBlockGetTerminator(body)) && check_aliases(&arena, function);
  arena_free(&arena);
  return fine;
}
