// Ops that move elements. Each is a read through an index map.
#include "conversion/tosa-to-rock/patterns.h"

#include "dialect/rock.h"
#include "scalar/constants.h"
#include "scalar/packed.h"
#include "transforms/functions.h"

static Shape operand_shape(Site *site, int operand) {
  return shape_of(site->pool->arena, op_operand(site->op, operand));
}

// At a place that is not live, a coordinate may leave its range.
static const Index *kept_within(Site *site, const Index *coordinate, int64_t room) {
  MlirType type = index_fits(coordinate, INT32_MIN, INT32_MAX) ? site->pool->i32 : site->pool->i64;
  return index_clamped(expr_index(coordinate, type), (Range){0, room - 1});
}

static const Expr *reshape(Site *site) {
  MlirType source = type_of(op_operand(site->op, 0)), result = type_of(op_result(site->op, 0));
  if (!is_sized_tensor(source) && !is_sized_tensor(result))
    return operand_at_flat(site, 0, site->write.index);
  Spans from = spans_of(site->pool, source), to = spans_of(site->pool, result);
  if (spans_equal(from, to))
    return operand_at_flat(site, 0, site->write.index);
  const Index *place = place_of_position(from, position_of(to, site->write.index));
  int64_t weight = from.count ? room_of(from) / from.at[0].room : 1;
  const Index *slowest = kept_within(site, index_div(place, weight), room_of(from) / weight);
  return operand_at_flat(site, 0, index_add_scaled(index_mod(place, weight), slowest, weight));
}

static const Expr *transpose(Site *site) {
  Coordinates from = NEW(site->pool->arena, const Index *, site->shape.rank);
  for (int i = 0; i < site->shape.rank; i++)
    from[mlirDenseI32ArrayGetElement(op_attribute(site->op, "perms"), i)] = site->at[i];
  return operand_at(site, 0, from);
}

static const Expr *read_window(Site *site, Coordinates from) {
  Shape source = operand_shape(site, 0);
  for (int i = 0; i < source.rank; i++)
    if (!index_fits(from[i], 0, source.extents[i] - 1))
      return refuse(site, "reaches outside its input");
  return operand_at(site, 0, from);
}

// Inference has required of a dynamic slice that it stays inside.
static const Expr *slice(Site *site) {
  if (!shape_operand(site, 1))
    return refuse(site, "needs a constant start");
  for (int i = 0; i < site->shape.rank; i++) {
    const Index *start = shape_entry(site, 1, i);
    site->at[i] = index_add(site->at[i], start);
    if (start->count || result_extent(site, i)->count)
      site->at[i] = kept_within(site, site->at[i], operand_shape(site, 0).extents[i]);
  }
  return read_window(site, site->at);
}

// The result may drop dimensions of 1, so the coordinates come from the sizes.
static const Expr *extract_slice(Site *site) {
  if (mlirOperationGetNumOperands(site->op) > 1)
    return refuse(site, "needs static offsets, sizes and strides");
  int rank = operand_shape(site, 0).rank;
  int64_t *sizes = NEW(site->pool->arena, int64_t, rank);
  for (int i = 0; i < rank; i++)
    sizes[i] = mlirDenseI64ArrayGetElement(op_attribute(site->op, "static_sizes"), i);
  Coordinates from = coordinates_of((Shape){rank, sizes}, site->write.index);
  for (int i = 0; i < rank; i++)
    from[i] = index_plus(
        index_scale(from[i], mlirDenseI64ArrayGetElement(op_attribute(site->op, "static_strides"), i)),
        mlirDenseI64ArrayGetElement(op_attribute(site->op, "static_offsets"), i));
  return read_window(site, from);
}

static const Expr *tile(Site *site) {
  Shape source = operand_shape(site, 0);
  for (int i = 0; i < source.rank; i++)
    site->at[i] = index_mod(site->at[i], source.extents[i]);
  return operand_at(site, 0, site->at);
}

static const Expr *reverse(Site *site) {
  int64_t axis = op_integer(site->op, "axis");
  if (axis < site->shape.rank)
    site->at[axis] = kept_within(site, room_below(site->at[axis], result_extent(site, (int)axis)),
                                 site->shape.extents[axis]);
  return operand_at(site, 0, site->at);
}

static const Expr *pad(Site *site) {
  if (!shape_operand(site, 1))
    return refuse(site, "needs constant padding");
  Shape shape = operand_shape(site, 0);
  const Expr *inside = expr_bool(site->pool, true);
  const Index *zero = index_constant(&site->pool->indices, 0);
  for (int i = 0; i < shape.rank; i++) {
    const Index *before = shape_entry(site, 1, 2 * i), *after = shape_entry(site, 1, (2 * i) + 1);
    if (before != zero || after != zero)
      site->at[i] = wrapped_into(index_subtract(site->at[i], before), operand_extent(site, 0, i), &inside);
  }
  const Expr *element =
      expr_element(op_operand(site->op, 0), flat_index(&site->pool->indices, shape, site->at), inside);
  return expr_select(inside, element, scalar_operand(site, 2));
}

static const Expr *gather(Site *site) {
  const Expr *row = operand_at(site, 1, site->at);
  site->at[1] = clamped_below(row, operand_extent(site, 0, 1));
  return operand_at(site, 0, site->at);
}

// A map over the new rows, which writes into the old tensor. A row out of range is dropped.
static const Expr *scatter(Site *site) {
  site->kernel.extents.of[AXIS_M] = element_count(type_of(op_operand(site->op, 2)));
  const Index *position = kernel_axis(&site->kernel, AXIS_M);
  Coordinates at = coordinates_of(operand_shape(site, 2), position);
  const Expr *row = operand_at(site, 1, at);
  at[1] = clamped_below(row, result_extent(site, 1));
  site->write.buffer = op_operand(site->op, 0);
  site->write.index = flat_index(&site->pool->indices, site->shape, at);
  site->write.guard = expr_and(expr_is_live(spans_of(site->pool, type_of(op_operand(site->op, 2))), position),
                               expr_binary(EXPR_EQUAL, row, expr_index(at[1], row->type)));
  return operand_at_flat(site, 2, position);
}

static const Index *strided_place(Site *site, Shape box, Coordinates at) {
  const Index *place = index_constant(&site->pool->indices, 0);
  for (int i = 0; i < box.rank; i++)
    if (box.extents[i] > 1)
      place =
          index_add_scaled(place, at[i], mlirDenseI64ArrayGetElement(op_attribute(site->op, "strides"), i));
  return place;
}

static const Expr *strided_view(Site *site) {
  return operand_at_flat(site, 0, strided_place(site, site->shape, site->at));
}

// Nothing may read a gap, and the function says that it has some.
static bool declare_gaps(Site *site) {
  MlirOpOperand use = mlirValueGetFirstUse(op_result(site->op, 0));
  bool is_only_returned = !mlirOpOperandIsNull(use) && mlirOpOperandIsNull(mlirOpOperandGetNextUse(use)) &&
                          op_is(mlirOpOperandGetOwner(use), "func.return");
  if (!is_only_returned)
    return op_error(site->op, "leaves gaps, so it must be one result of its function and nothing else");
  MlirOperation function = mlirOperationGetParentOperation(site->op);
  int result = (int)mlirOpOperandGetOperandNumber(use);
  if (alias_of_result(function, result).ptr || is_packed(element_type(type_of(op_result(site->op, 0)))))
    return op_error(site->op, "cannot leave gaps in an argument, or among elements that share bytes");
  set_result_attribute(site->pool->arena, function, result, ROCK_HAS_GAPS,
                       mlirUnitAttrGet(site->pool->context));
  return true;
}

// Without gaps it is a transpose, and so a read. With them it is a map over its input.
static const Expr *strided_store(Site *site) {
  Shape box = operand_shape(site, 0);
  int64_t count = element_count(type_of(op_operand(site->op, 0)));
  if (count == site->shape.extents[0]) {
    Coordinates from = NEW(site->pool->arena, const Index *, box.rank);
    for (int i = 0; i < box.rank; i++)
      from[i] = index_digit(
          site->write.index,
          box.extents[i] > 1 ? mlirDenseI64ArrayGetElement(op_attribute(site->op, "strides"), i) : 1,
          box.extents[i]);
    return operand_at(site, 0, from);
  }
  if (!declare_gaps(site))
    return nullptr;
  site->kernel.extents.of[AXIS_M] = count;
  const Index *position = kernel_axis(&site->kernel, AXIS_M);
  site->write.index = strided_place(site, box, coordinates_of(box, position));
  return operand_at_flat(site, 0, position);
}

static const Expr *splat(Site *site) {
  Lifter lifter = lifter_create(site->pool);
  const Expr *element = lift_expr(&lifter, op_operand(site->op, 0));
  return element->opcode == EXPR_CONSTANT ? element : refuse(site, "needs a constant element");
}

const Pattern view_patterns[] = {
    {"tosa.reshape", .element = reshape},
    {"tosa.identity", .element = reshape},
    {"tensor.expand_shape", .element = reshape},
    {"tensor.collapse_shape", .element = reshape},
    {"tensor.reshape", .element = reshape},
    {"tensor.cast", .element = reshape},
    {"tosa.transpose", .element = transpose},
    {"tosa.slice", .element = slice},
    {"tensor.extract_slice", .element = extract_slice},
    {"tosa.tile", .element = tile},
    {"tosa.reverse", .element = reverse},
    {"tosa.concat", .element = concat},
    {"tensor.concat", .element = concat},
    {"tosa.pad", .element = pad},
    {"tosa.gather", .element = gather},
    {"tosa.scatter", .element = scatter},
    {"rock.strided_view", .element = strided_view},
    {"rock.strided_store", .element = strided_store},
    {"tensor.splat", .element = splat},
    {},
};
