#include "conversion/instructions/sizes.h"

#include "dialect/launch.h"
#include "dialect/rock.h"
#include "support/table.h"

// Only the threadwise level gives a size an integer type. An index is a number of workgroups.
static MlirType parameter_type(MlirOperation size) {
  MlirType type = type_of(op_result(size, 0));
  return integer_type(mlirTypeGetContext(type), mlirTypeIsAIndex(type) || type_bits(type) <= 32 ? 32 : 64);
}

static void pass_to(Arena *arena, MlirOperation launch, Operations sizes) {
  Builder b = builder_before(arena, launch);
  LaunchShape shape = launch_shape(arena, launch);
  for (const MlirOperation *size = sizes.at; size < sizes.at + sizes.count; size++)
    PUSH(arena, shape.arguments,
         BUILD(&b, &rock_size_op, .type = parameter_type(*size),
               .attributes = {{"size", op_attribute(*size, "size")}}));
  set_launch_shape(arena, launch, shape);
}

static bool share_a_parameter(MlirOperation size, MlirOperation other) {
  return mlirAttributeEqual(op_attribute(size, "size"), op_attribute(other, "size")) &&
         same_type(parameter_type(size), parameter_type(other));
}

static int position_among(Operations distinct, MlirOperation size) {
  int position = 0;
  while (position < distinct.count && !share_a_parameter(distinct.at[position], size))
    position++;
  return position;
}

void pass_sizes(Arena *arena, MlirOperation kernel) {
  Operations ops = ops_within(arena, kernel), sizes = {}, distinct = {};
  for (int i = 0; i < ops.count; i++)
    if (op_is_row(ops.at[i], &rock_size_op))
      PUSH(arena, sizes, ops.at[i]);
  if (!sizes.count)
    return;
  MlirBlock body = op_block(kernel, 0);
  int buffers =
      (int)mlirFunctionTypeGetNumInputs(mlirTypeAttrGetValue(op_attribute(kernel, "function_type")));
  for (const MlirOperation *size = sizes.at; size < sizes.at + sizes.count; size++) {
    Builder b = builder_before(arena, *size);
    int position = position_among(distinct, *size);
    if (position == distinct.count) {
      mlirBlockInsertArgument(body, buffers + position, parameter_type(*size), b.location);
      PUSH(arena, distinct, *size);
    }
    MlirType type = type_of(op_result(*size, 0));
    MlirValue parameter = mlirBlockGetArgument(body, buffers + position);
    mlirValueReplaceAllUsesOfWith(
        op_result(*size, 0),
        build_cast(&b, mlirTypeIsAIndex(type) ? "arith.index_cast" : "arith.trunci", parameter, type));
  }
  Types types = {};
  for (int i = 0; i < buffers + distinct.count; i++)
    PUSH(arena, types, type_of(mlirBlockGetArgument(body, i)));
  op_set_attribute(kernel, "function_type",
                   mlirTypeAttrGet(mlirFunctionTypeGet(mlirOperationGetContext(kernel), types.count, types.at,
                                                       0, nullptr)));
  Operations launches = launches_of(arena, kernel);
  for (int i = 0; i < launches.count; i++)
    pass_to(arena, launches.at[i], distinct);
  for (int i = 0; i < sizes.count; i++)
    mlirOperationDestroy(sizes.at[i]);
}
