// Ends a compile to one kernel. The earlier steps have avoided all that is only faster with a second launch
// or a workspace. This refuses what still needs one, moves the constants into the code, and names the kernel.
#include "dialect/arch.h"
#include "dialect/launch.h"
#include "target/binary.h"
#include "transforms/passes.h"

static MlirOperation global_of(MlirOperation getter) {
  MlirOperation module = mlirOperationGetParentOperation(mlirOperationGetParentOperation(getter));
  return symbol_named(module, mlirFlatSymbolRefAttrGetValue(op_attribute(getter, "name")));
}

static bool check_host(Arena *arena, MlirOperation function, Operations launches) {
  MlirLocation location = mlirOperationGetLocation(launches.at[launches.count - 1]);
  if (launches.count > 1)
    return error_at(location, "one kernel cannot compute this graph: here begins the last of %d",
                    launches.count);
  Values arguments = launch_shape(arena, launches.at[0]).arguments;
  MlirBlock body = op_block(function, 0);
  int count = (int)mlirBlockGetNumArguments(body);
  for (int i = 0; i < count; i++)
    if (i >= arguments.count || !mlirValueEqual(arguments.at[i], mlirBlockGetArgument(body, i)))
      return error_at(location, "one kernel cannot take the %d buffers of this graph", count);
  for (int i = count; i < arguments.count; i++) {
    MlirOperation maker = defining_op(arguments.at[i]);
    if (!mlirTypeIsAMemRef(type_of(arguments.at[i])))
      return error_at(location, "one kernel takes only pointers, and so no sizes");
    if (!op_is(maker, "memref.get_global") || op_attribute(global_of(maker), ROCK_COUNTERS).ptr)
      return error_at(
          location,
          "one kernel cannot compute this graph: its workgroups would have to pass results to each other");
  }
  return true;
}

// The constants come last among the arguments. Several may be one global.
static void embed_constants(Arena *arena, MlirOperation launch, MlirOperation kernel, int kept) {
  LaunchShape shape = launch_shape(arena, launch);
  Values given = shape.arguments;
  Operations globals = {};
  for (int i = kept; i < given.count; i++)
    PUSH(arena, globals, global_of(defining_op(given.at[i])));
  shape.arguments.count = kept;
  set_launch_shape(arena, launch, shape);
  MlirBlock body = op_block(kernel, 0);
  for (int i = given.count - 1; i >= kept; i--) {
    MlirOperation getter = defining_op(given.at[i]);
    mlirOperationMoveBefore(globals.at[i - kept], kernel);
    mlirOperationMoveBefore(getter, mlirBlockGetFirstOperation(body));
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(body, i), given.at[i]);
    mlirBlockEraseArgument(body, (unsigned)i);
  }
  Types types = types_of(arena, shape.arguments);
  op_set_attribute(kernel, "function_type",
                   mlirTypeAttrGet(mlirFunctionTypeGet(mlirOperationGetContext(kernel), types.count, types.at,
                                                       0, nullptr)));
}

static void seal(Arena *arena, MlirOperation module, MlirOperation function, MlirOperation launch) {
  MlirContext context = mlirOperationGetContext(module);
  MlirAttribute old = op_attribute(launch, "kernel"),
                name = mlirFlatSymbolRefAttrGet(context, symbol_name(function));
  MlirStringRef holder = mlirSymbolRefAttrGetRootReference(old);
  MlirOperation kernel = symbol_named(symbol_named(module, holder), mlirSymbolRefAttrGetLeafReference(old));
  embed_constants(arena, launch, kernel, (int)mlirBlockGetNumArguments(op_block(function, 0)));
  op_set_attribute(kernel, ROCK_UNALIGNED, mlirUnitAttrGet(context));
  op_set_attribute(kernel, "sym_name", op_attribute(function, "sym_name"));
  op_set_attribute(launch, "kernel", mlirSymbolRefAttrGet(context, holder, 1, &name));
}

bool seal_one_kernel(ExprPool *pool, MlirOperation module, const Options *) {
  if (!wants_one_kernel(module))
    return true;
  if (chip_of(module)->vendor != VENDOR_AMD)
    return error_at(mlirOperationGetLocation(module), "one kernel is only for AMD's chips");
  MlirOperation function = {};
  Operations launches = {};
  FOR_EACH_OP(candidate, op_block(module, 0)) {
    if (!op_is(candidate, "func.func") || !op_block(candidate, 0).ptr)
      continue;
    if (function.ptr)
      return op_error(candidate, "is a second function, or a second plan, but one kernel is only one");
    function = candidate;
    FOR_EACH_OP(op, op_block(function, 0))
      if (op_is(op, "gpu.launch_func"))
        PUSH(pool->arena, launches, op);
  }
  if (!launches.count)
    return error_at(mlirOperationGetLocation(module), "there is nothing for one kernel to compute");
  if (!check_host(pool->arena, function, launches))
    return false;
  seal(pool->arena, module, function, launches.at[0]);
  return true;
}
