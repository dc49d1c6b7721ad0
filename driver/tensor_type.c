#include "driver/tensor_type.h"

bool tensor_type_of(MlirType shaped, MlirLocation location, TensorType *out_type) {
  Arena arena = {};
  bool ok = mlirTypeIsAShaped(shaped) && mlirShapedTypeHasStaticShape(shaped) &&
            mlirShapedTypeGetRank(shaped) <= TENSOR_MAX_RANK &&
            element_named(type_text(&arena, mlirShapedTypeGetElementType(shaped)), &out_type->element);
  out_type->rank = ok ? (int)mlirShapedTypeGetRank(shaped) : 0;
  for (int axis = 0; axis < out_type->rank; axis++)
    out_type->shape[axis] = mlirShapedTypeGetDimSize(shaped, axis);
  ok = (ok && tensor_type_valid(out_type)) ||
       error_at(location, "no buffer can hold %s", type_text(&arena, shaped));
  arena_free(&arena);
  return ok;
}
