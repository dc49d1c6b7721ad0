// What the spellings share.
#include "conversion/migraphx-to-tosa/migraphx.h"

#include "support/numbers.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

MlirValue refuse_op(const Spelling *s, const char *format, ...) {
  char reason[200];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  op_error(s->op, "%s", reason);
  return (MlirValue){};
}

Numbers listed_numbers(const Spelling *s, const char *attribute) {
  MlirAttribute list = op_attribute(s->op, attribute);
  Numbers numbers = {};
  for (int i = 0; i < mlirArrayAttrGetNumElements(list); i++)
    PUSH(s->b->arena, numbers, mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(list, i)));
  return numbers;
}

int axis_among(int64_t axis, int rank) {
  return axis >= -rank && axis < rank ? (int)floor_mod(axis, rank) : -1;
}

Numbers extents_of(Arena *arena, MlirValue tensor) {
  Numbers extents = {};
  for (int axis = 0; axis < rank_of(tensor); axis++)
    PUSH(arena, extents, extent_of(tensor, axis));
  return extents;
}

MlirValue reshaped_to(Builder *b, MlirValue x, Numbers extents) {
  return same_type(tensor_like(extents, stated_element(x)), type_of(x))
             ? x
             : reshaped(b, x, extents.count, extents.at);
}

MlirValue axis_moved(Builder *b, MlirValue x, int from, int to) {
  Numbers order = {};
  for (int axis = 0; axis < rank_of(x); axis++) {
    if (order.count == to)
      PUSH(b->arena, order, from);
    if (axis != from)
      PUSH(b->arena, order, axis);
  }
  if (order.count == to)
    PUSH(b->arena, order, from);
  return permuted(b, x, order);
}

MlirValue cut_along(Builder *b, MlirValue x, int axis, int64_t start, int64_t length) {
  if (length == extent_of(x, axis))
    return x;
  Numbers sizes = extents_of(b->arena, x);
  int64_t *starts = NEW(b->arena, int64_t, sizes.count);
  starts[axis] = start;
  sizes.at[axis] = length;
  return BUILD(
      b, "tosa.slice",
      .operands = VALUES(x, shape_constant(b, sizes.count, starts), shape_constant(b, sizes.count, sizes.at)),
      .type = tensor_like(sizes, stated_element(x)));
}

MlirValue converted(Builder *b, MlirValue x, MlirType element) {
  return same_type(stated_element(x), element) ? x : cast_to(b, x, element);
}

MlirValue widened(Builder *b, MlirValue x) {
  return holds_floats(x) && type_bits(type_of(x)) < 32 ? cast_to(b, x, mlirF32TypeGet(b->context)) : x;
}

MlirValue number_like(Builder *b, MlirValue x, double value) {
  Numbers ones = {};
  while (ones.count < rank_of(x))
    PUSH(b->arena, ones, 1);
  MlirType element = stated_element(x), type = tensor_like(ones, element);
  MlirAttribute number = holds_floats(x) ? mlirFloatAttrDoubleGet(b->context, element, value)
                                         : mlirIntegerAttrGet(element, (int64_t)value);
  return BUILD(b, "tosa.const", .type = type,
               .attributes = {{"values", mlirDenseElementsAttrSplatGet(type, number)}});
}

MlirValue combined(Builder *b, const char *name, MlirValue x, MlirValue y) {
  Numbers extents = extents_of(b->arena, x);
  for (int axis = 0; axis < extents.count; axis++)
    extents.at[axis] = larger(extents.at[axis], extent_of(y, axis));
  bool compares = !strcmp(name, "tosa.equal") || !strcmp(name, "tosa.greater");
  Values operands = {};
  PUSH(b->arena, operands, x);
  PUSH(b->arena, operands, y);
  if (!strcmp(name, "tosa.mul"))
    PUSH(b->arena, operands, filled(b, tensor_like(NUMBERS(1), integer_type(b->context, 8)), 0));
  bool shifts_signed = !strcmp(name, "tosa.arithmetic_right_shift");
  return BUILD(
      b, name, .operands = operands,
      .type = tensor_like(extents, compares ? integer_type(b->context, 1) : stated_element(x)),
      .attributes = {{"round", shifts_signed ? mlirBoolAttrGet(b->context, false) : (MlirAttribute){}}});
}
