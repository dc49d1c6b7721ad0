// What patterns share: reading operands by coordinates.
#include "conversion/tosa-to-rock/patterns.h"

#include "conversion/tosa-to-rock/inference.h"
#include "scalar/constants.h"
#include "scalar/small_floats.h"
#include "transforms/functions.h"

Site site_for_result(MlirOperation op, int position, ExprPool *pool, const Table *shapes) {
  Builder b = builder_before(pool->arena, op);
  MlirValue result = op_result(op, position);
  Site site = {.op = op,
               .pool = pool,
               .shape = shape_of(pool->arena, result),
               .kernel = kernel_create(pool, KERNEL_MAP, b.location),
               .shapes = shapes};
  site.kernel.extents.of[AXIS_M] = element_count(type_of(result));
  site.write = (Write){.buffer = build_empty(&b, type_of(result)),
                       .index = kernel_axis(&site.kernel, AXIS_M),
                       .guard = expr_bool(pool, true)};
  site.at = coordinates_of(site.shape, site.write.index);
  return site;
}

MlirValue build_site(Site *site, const Expr *element) {
  Builder b = builder_before(site->pool->arena, site->op);
  Kernel kernel = site->kernel;
  site->write.value = expr_convert(element, element_type(type_of(site->write.buffer)));
  PUSH(b.arena, kernel.writes, site->write);
  PUSH(b.arena, kernel.origin.fused, string_copy(b.arena, op_name(site->op)));
  return op_result(kernel_build(&b, &kernel), 0);
}

Maker maker_for(const Site *site) {
  Arena *arena = site->pool->arena;
  return (Maker){.pool = site->pool,
                 .builder = builder_before(arena, site->op),
                 .source = string_copy(arena, op_name(site->op))};
}

Shape shape_of(Arena *arena, MlirValue tensor) {
  int rank = (int)mlirShapedTypeGetRank(type_of(tensor));
  int64_t *extents = NEW(arena, int64_t, rank);
  for (int i = 0; i < rank; i++)
    extents[i] = mlirShapedTypeGetDimSize(type_of(tensor), i);
  return (Shape){rank, extents};
}

Coordinates coordinates_of(Shape shape, const Index *flat) {
  Coordinates at = NEW(pool_of(flat)->arena, const Index *, shape.rank);
  int64_t weight = 1;
  for (int i = shape.rank - 1; i >= 0; weight *= shape.extents[i--])
    at[i] = index_digit(flat, weight, shape.extents[i]);
  return at;
}

const Index *flat_index(IndexPool *pool, Shape shape, Coordinates at) {
  const Index *flat = index_constant(pool, 0);
  for (int i = 0; i < shape.rank; i++)
    if (shape.extents[i] > 1)
      flat = index_add_scaled(at[i], flat, shape.extents[i]);
  return flat;
}

const Expr *operand_at_flat(Site *site, int operand, const Index *flat) {
  return expr_element(op_operand(site->op, operand), flat, expr_bool(site->pool, true));
}

const Expr *operand_at(Site *site, int operand, Coordinates at) {
  Shape shape = shape_of(site->pool->arena, op_operand(site->op, operand));
  return operand_at_flat(site, operand, flat_index(&site->pool->indices, shape, at));
}

const Expr *scalar_operand(Site *site, int operand) {
  return operand_at_flat(site, operand, index_constant(&site->pool->indices, 0));
}

const Expr *operand_value(Site *site, int operand, const Expr *element) {
  if (holds_exponents(op_operand(site->op, operand)))
    return power_of_exponent(element);
  if (holds_unsigned(op_operand(site->op, operand)))
    return expr_cast(EXPR_CONVERT_UNSIGNED, element,
                     type_bits(element->type) < 32 ? site->pool->i32 : site->pool->i64);
  return is_narrow_float(element->type) ? expr_convert(element, site->pool->f32) : element;
}

const Expr *operand_as(Site *site, int operand, const Expr *element, MlirType type) {
  return expr_convert(operand_value(site, operand, element), type);
}

const Expr *refuse(Site *site, const char *reason) {
  op_error(site->op, "%s", reason);
  return nullptr;
}

const int64_t *shape_numbers(Arena *arena, MlirValue shape) {
  MlirOperation source = defining_op(shape);
  if (!op_is(source, "tosa.const_shape"))
    return nullptr;
  MlirAttribute values = op_attribute(source, "values");
  int64_t count = mlirElementsAttrGetNumElements(values), *numbers = NEW(arena, int64_t, count + 1);
  for (int64_t i = 0; i < count; i++)
    numbers[i] = (int64_t)mlirDenseElementsAttrGetIndexValue(values, i);
  return numbers;
}

const int64_t *shape_operand(Site *site, int operand) {
  return shape_numbers(site->pool->arena, op_operand(site->op, operand));
}

bool holds_unsigned(MlirValue tensor) {
  MlirType element = mlirShapedTypeGetElementType(type_of(tensor));
  return mlirTypeIsAInteger(element) && mlirIntegerTypeIsUnsigned(element);
}

bool holds_exponents(MlirValue tensor) {
  return mlirTypeIsAShaped(type_of(tensor)) &&
         mlirTypeIsAFloat8E8M0FNU(mlirShapedTypeGetElementType(type_of(tensor)));
}

const Index *shape_entry(Site *site, int operand, int position) {
  const Lengths *inferred = table_get(site->shapes, op_operand(site->op, operand).ptr);
  const int64_t *numbers = shape_operand(site, operand);
  if (inferred && numbers && numbers[position] == -1)
    return inferred->at[position];
  return numbers ? index_constant(&site->pool->indices, numbers[position]) : nullptr;
}

Spans operand_spans(Site *site, int operand, int axis) {
  return spans_along(site->pool, type_of(op_operand(site->op, operand)), axis);
}

const Index *operand_extent(Site *site, int operand, int axis) {
  return size_of(&site->pool->indices, operand_spans(site, operand, axis));
}

const Index *result_extent(Site *site, int axis) {
  return size_of(&site->pool->indices, spans_along(site->pool, type_of(op_result(site->op, 0)), axis));
}

const Index *clamped_below(const Expr *position, const Index *extent) {
  if (!extent->count)
    return index_clamped(position, (Range){0, extent->constant - 1});
  MlirType type = type_bits(position->type) < 64 && extent->range.high <= INT32_MAX ? position->pool->i32
                                                                                    : position->pool->i64;
  const Expr *last = expr_index(index_plus(extent, -1), type);
  return index_clamped(expr_binary(EXPR_MINIMUM, expr_convert(position, type), last),
                       (Range){0, extent->range.high - 1});
}

const Index *wrapped_into(const Index *position, const Index *extent, const Expr **inside) {
  int64_t room = extent->range.high;
  *inside = expr_and(*inside, expr_and(expr_nonnegative(position), expr_below(position, room)));
  *inside = expr_and(*inside, expr_below_size(position, extent));
  return index_mod(position, room);
}

bool has_mode(const Site *site, const char *name, const char *mode) {
  MlirAttribute actual = op_attribute(site->op, name);
  return actual.ptr && mlirAttributeEqual(actual, parse_attribute(site->pool->context, mode));
}

Opcode with_nan_mode(const Site *site, Opcode opcode, MlirType type) {
  if (!type_is_float(type) || !has_mode(site, "nan_mode", "#tosa.nan_mode<IGNORE>"))
    return opcode;
  return opcode == EXPR_MAXIMUM ? EXPR_MAXIMUM_NUMBER : EXPR_MINIMUM_NUMBER;
}

bool is_among(MlirOperation op, const Pattern *patterns) {
  while (patterns->name && !op_is(op, patterns->name))
    patterns++;
  return patterns->name;
}
