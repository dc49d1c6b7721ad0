#include "verify/rewrites.h"

#include "driver/host.h"
#include "support/build.h"

ElementType reference_element(ElementType type) {
  return element_info(type)->kind == NUMBER_FLOAT && element_info(type)->bytes < 4 ? ELEMENT_F32 : type;
}

static bool is_narrow(MlirType type) { return type_is_float(type) && type_bits(type) < 32; }

static MlirType wide_type(Arena *arena, MlirType type) {
  MlirContext context = mlirTypeGetContext(type);
  if (mlirTypeIsAFunction(type)) {
    Types inputs = {}, results = {};
    for (int i = 0; i < mlirFunctionTypeGetNumInputs(type); i++)
      PUSH(arena, inputs, wide_type(arena, mlirFunctionTypeGetInput(type, i)));
    for (int i = 0; i < mlirFunctionTypeGetNumResults(type); i++)
      PUSH(arena, results, wide_type(arena, mlirFunctionTypeGetResult(type, i)));
    return mlirFunctionTypeGet(context, inputs.count, inputs.at, results.count, results.at);
  }
  if (!is_narrow(type))
    return type;
  if (!mlirTypeIsARankedTensor(type))
    return mlirF32TypeGet(context);
  LIST(int64_t) shape = {};
  for (int axis = 0; axis < mlirShapedTypeGetRank(type); axis++)
    PUSH(arena, shape, mlirShapedTypeGetDimSize(type, axis));
  return mlirRankedTensorTypeGet(shape.count, shape.at, mlirF32TypeGet(context), (MlirAttribute){});
}

static MlirAttribute wide_elements(Arena *arena, MlirAttribute elements, MlirLocation location) {
  MlirType type = mlirAttributeGetType(elements);
  MlirStringRef bytes = {};
  Tensor narrow = {};
  if (!tensor_type_of(type, location, &narrow.type))
    return (MlirAttribute){};
  bridge_constant_bytes(elements, &bytes);
  narrow.data = (uint8_t *)bytes.data;
  size_t count = bytes.length / (size_t)type_bytes(type); // one, for a splat
  float *values = NEW(arena, float, count);
  for (size_t i = 0; i < count; i++)
    values[i] = (float)tensor_get(&narrow, (int64_t)i);
  MlirAttribute wide =
      mlirDenseElementsAttrRawBufferGet(wide_type(arena, type), count * sizeof(float), values);
  if (!wide.ptr)
    error_at(location, "this constant's data does not fill its type");
  return wide;
}

// Null on failure.
static MlirAttribute wide_attribute(Arena *arena, MlirAttribute attribute, MlirLocation location) {
  if (mlirAttributeIsAType(attribute))
    return mlirTypeAttrGet(wide_type(arena, mlirTypeAttrGetValue(attribute)));
  if (!is_narrow(mlirAttributeGetType(attribute)))
    return attribute;
  if (!mlirAttributeIsAFloat(attribute))
    return wide_elements(arena, attribute, location);
  MlirContext context = mlirAttributeGetContext(attribute);
  return mlirFloatAttrDoubleGet(context, mlirF32TypeGet(context), mlirFloatAttrGetValueDouble(attribute));
}

static void widen_value(Arena *arena, MlirValue value) {
  mlirValueSetType(value, wide_type(arena, type_of(value)));
}

static bool widen_op(Arena *arena, MlirOperation op) {
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    widen_value(arena, op_result(op, i));
  for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
    for (MlirBlock block = op_block(op, region); block.ptr; block = mlirBlockGetNextInRegion(block))
      for (int i = 0; i < mlirBlockGetNumArguments(block); i++)
        widen_value(arena, mlirBlockGetArgument(block, i));
  for (int i = 0; i < mlirOperationGetNumAttributes(op); i++) {
    MlirNamedAttribute named = mlirOperationGetAttribute(op, i);
    MlirAttribute wide = wide_attribute(arena, named.attribute, mlirOperationGetLocation(op));
    if (!wide.ptr)
      return false;
    mlirOperationSetAttributeByName(op, mlirIdentifierStr(named.name), wide);
  }
  return true;
}

bool widen_floats(Arena *arena, MlirOperation module) {
  Operations ops = ops_within(arena, module);
  for (int i = 0; i < ops.count; i++)
    if (!widen_op(arena, ops.at[i]))
      return false;
  return true;
}
