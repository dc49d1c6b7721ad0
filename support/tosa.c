#include "support/tosa.h"

enum { NO_AXIS = -1 };

bool op_among(MlirOperation op, const char *const *names) {
  while (*names && !op_is(op, *names))
    names++;
  return *names;
}

MlirType stated_element(MlirValue value) {
  MlirType type = type_of(value);
  return mlirTypeIsATensor(type) ? mlirShapedTypeGetElementType(type) : type;
}

bool holds_floats(MlirValue value) { return mlirTypeIsAFloat(stated_element(value)); }

bool is_unsigned(MlirValue value) {
  MlirType element = stated_element(value);
  return mlirTypeIsAInteger(element) && mlirIntegerTypeIsUnsigned(element);
}

int rank_of(MlirValue tensor) { return (int)mlirShapedTypeGetRank(type_of(tensor)); }
int64_t extent_of(MlirValue tensor, int axis) { return mlirShapedTypeGetDimSize(type_of(tensor), axis); }

MlirType tensor_like(Numbers extents, MlirType element) {
  return mlirRankedTensorTypeGet(extents.count, extents.at, element, (MlirAttribute){});
}

static MlirType changed_tensor(Builder *b, MlirType like, MlirType element, int64_t axis, int64_t extent) {
  LIST(int64_t) shape = {};
  for (int i = 0; i < mlirShapedTypeGetRank(like); i++)
    PUSH(b->arena, shape, i == axis ? extent : mlirShapedTypeGetDimSize(like, i));
  return mlirRankedTensorTypeGet(shape.count, shape.at, element, (MlirAttribute){});
}

MlirType with_element(Builder *b, MlirType like, MlirType element) {
  return changed_tensor(b, like, element, NO_AXIS, 0);
}

MlirType with_extent(Builder *b, MlirType like, int64_t axis, int64_t extent) {
  return changed_tensor(b, like, mlirShapedTypeGetElementType(like), axis, extent);
}

MlirAttribute integer_like(MlirValue x, int64_t value) {
  return mlirIntegerAttrGet(mlirShapedTypeGetElementType(type_of(x)), value);
}

MlirValue filled(Builder *b, MlirType type, int64_t value) {
  MlirType element = mlirShapedTypeGetElementType(type);
  MlirAttribute number = mlirTypeIsAFloat(element)
                             ? mlirFloatAttrDoubleGet(b->context, element, (double)value)
                             : mlirIntegerAttrGet(element, value);
  return BUILD(b, "tosa.const", .type = type,
               .attributes = {{"values", mlirDenseElementsAttrSplatGet(type, number)}});
}

MlirValue filled_like(Builder *b, MlirValue x, int64_t value) { return filled(b, type_of(x), value); }

MlirValue shape_constant(Builder *b, int count, const int64_t *numbers) {
  MlirType list =
      mlirRankedTensorTypeGet(1, (int64_t[]){count}, mlirIndexTypeGet(b->context), (MlirAttribute){});
  MlirType shape = mlirTypeParseGet(b->context, string_ref(arena_printf(b->arena, "!tosa.shape<%d>", count)));
  MlirAttribute values = mlirDenseElementsAttrRawBufferGet(list, (size_t)count * sizeof *numbers, numbers);
  return BUILD(b, "tosa.const_shape", .type = shape, .attributes = {{"values", values}});
}

MlirValue reshaped(Builder *b, MlirValue x, int rank, const int64_t *extents) {
  MlirType element = mlirShapedTypeGetElementType(type_of(x));
  return BUILD(b, "tosa.reshape", .operands = VALUES(x, shape_constant(b, rank, extents)),
               .type = mlirRankedTensorTypeGet(rank, extents, element, (MlirAttribute){}));
}

MlirValue unary(Builder *b, const char *name, MlirValue x) {
  return BUILD(b, name, .operands = VALUES(x), .type = type_of(x));
}

MlirValue cast_to(Builder *b, MlirValue x, MlirType element) {
  return BUILD(b, "tosa.cast", .operands = VALUES(x), .type = with_element(b, type_of(x), element));
}

MlirValue reshaped_like(Builder *b, MlirValue x, MlirValue like) {
  int64_t *extents = NEW(b->arena, int64_t, rank_of(like));
  for (int axis = 0; axis < rank_of(like); axis++)
    extents[axis] = extent_of(like, axis);
  return reshaped(b, x, rank_of(like), extents);
}

MlirValue in_blocks(Builder *b, MlirValue x, MlirValue scales) {
  int64_t blocks = element_count(type_of(scales));
  return reshaped(b, cast_to(b, x, mlirF32TypeGet(b->context)), 2,
                  (int64_t[]){blocks, element_count(type_of(x)) / blocks});
}

MlirValue clamp(Builder *b, MlirValue x, MlirAttribute low, MlirAttribute high) {
  return BUILD(b, "tosa.clamp", .operands = VALUES(x), .type = type_of(x),
               .attributes = {{"min_val", low}, {"max_val", high}});
}

MlirValue repeated(Builder *b, MlirOperation op, Values operands, MlirType type) {
  MlirOperation copy = mlirOperationClone(op);
  mlirOperationSetOperands(copy, operands.count, operands.at);
  mlirValueSetType(op_result(copy, 0), type);
  mlirBlockInsertOwnedOperationBefore(b->block, b->before, copy);
  return op_result(copy, 0);
}

void replace(MlirOperation op, MlirValue value) {
  mlirValueReplaceAllUsesOfWith(op_result(op, 0), value);
  mlirOperationDestroy(op);
}

MlirValue permuted(Builder *b, MlirValue x, Numbers order) {
  Numbers extents = {};
  int32_t *axes = NEW(b->arena, int32_t, order.count + 1);
  bool moves = false;
  for (int i = 0; i < order.count; i++) {
    axes[i] = (int32_t)order.at[i];
    moves |= axes[i] != i;
    PUSH(b->arena, extents, extent_of(x, axes[i]));
  }
  if (!moves)
    return x;
  return BUILD(b, "tosa.transpose", .operands = VALUES(x), .type = tensor_like(extents, stated_element(x)),
               .attributes = {{"perms", mlirDenseI32ArrayGet(b->context, order.count, axes)}});
}

MlirValue with_last_two_swapped(Builder *b, MlirValue x) { return permuted(b, x, NUMBERS(0, 2, 1)); }
