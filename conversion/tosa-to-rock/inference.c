#include "conversion/tosa-to-rock/inference.h"

#include "conversion/tosa-to-rock/dynamic.h"
#include "support/numbers.h"
#include "support/text.h"
#include "transforms/functions.h"

#include <string.h>

bool refuse_sizes(Inference *n, const char *format, ...) {
  Text text = {.arena = n->pool->arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&text, format, arguments);
  va_end(arguments);
  n->fault = text_string(&text);
  return false;
}

static const char *place_of(Arena *arena, MlirOperation op) {
  MlirLocation location = mlirOperationGetLocation(op);
  const char *name = string_copy(arena, op_name(op));
  if (!mlirLocationIsAFileLineColRange(location))
    return name;
  return arena_printf(arena, "%s in line %d", name, mlirLocationFileLineColRangeGetStartLine(location));
}

bool require_at_most(Inference *n, const Index *less, const Index *more, const char *why) {
  Range slack = index_subtract(more, less)->range;
  if (slack.high < 0)
    return refuse_sizes(n, "%s, but %s is more than %s", why, formula_of(less), formula_of(more));
  bool is_known = slack.low >= 0;
  for (int i = 0; i < n->requirements.count; i++)
    is_known |= n->requirements.at[i].less == less && n->requirements.at[i].more == more;
  Arena *arena = n->pool->arena;
  if (!is_known)
    PUSH(arena, n->requirements,
         (Requirement){less, more, arena_printf(arena, "%s %s", place_of(arena, n->op), why)});
  return true;
}

bool require_same(Inference *n, const Index *x, const Index *y, const char *why) {
  return require_at_most(n, x, y, why) && require_at_most(n, y, x, why);
}

const Index *whole_number(const Inference *n, int64_t value) {
  return index_constant(&n->pool->indices, value);
}

static Dimensions dimensions_of(const Inference *n, MlirType tensor) {
  int rank = (int)mlirShapedTypeGetRank(tensor);
  Dimensions dimensions = {rank, NEW(n->pool->arena, Spans, rank)};
  for (int i = 0; i < rank; i++)
    dimensions.along[i] = spans_along(n->pool, tensor, i);
  return dimensions;
}

Dimensions operand_dimensions(Inference *n, int operand) {
  return dimensions_of(n, type_of(op_operand(n->op, operand)));
}

Lengths shape_lengths(const Inference *n, int operand) {
  return *(Lengths *)table_get(n->shapes, op_operand(n->op, operand).ptr);
}

const Index *length_of_spans(const Inference *n, Spans spans) {
  const Index *length = whole_number(n, 1);
  for (int i = 0; i < spans.count; i++) {
    const Index *meaning = table_get(&n->meanings, spans.at[i].size);
    length = index_times(length, meaning ? meaning : spans.at[i].size);
  }
  return length;
}

// A constant factor is a span of its own, so that a multiple of 8 is seen to come in whole runs.
bool spans_of_length(Inference *n, const Index *length, Spans *out_spans) {
  if (!require_at_most(n, whole_number(n, 1), length, "must give some elements"))
    return false;
  int64_t unit = index_alignment(length);
  const Index *units = index_div(length, unit), *named = size_named(units, (Range){1, INT64_MAX / 4});
  if (named->count)
    table_put(&n->meanings, named, units);
  *out_spans = (Spans){};
  spans_push(n->pool->arena, out_spans, span_of(named));
  spans_push(n->pool->arena, out_spans, span_of(whole_number(n, unit)));
  return true;
}

static MlirType type_with(const Inference *n, MlirType old, Dimensions dimensions) {
  return sized_tensor_type(n->pool, dimensions.rank, dimensions.along, mlirShapedTypeGetElementType(old));
}

void renumber_operand(Inference *n, int operand, int axis, Spans wanted) {
  Dimensions dimensions = operand_dimensions(n, operand);
  if (spans_equal(dimensions.along[axis], wanted))
    return;
  dimensions.along[axis] = wanted;
  MlirValue old = op_operand(n->op, operand);
  Builder b = builder_before(n->pool->arena, n->op);
  mlirOperationSetOperand(
      n->op, operand,
      BUILD(&b, "tensor.cast", .operands = VALUES(old), .type = type_with(n, type_of(old), dimensions)));
}

// Types as they were written may leave out anything, but must not say otherwise.
bool give_type(Inference *n, MlirValue value, Dimensions dimensions) {
  MlirType stated = type_of(value);
  bool is_ranked = mlirTypeIsARankedTensor(stated);
  if (is_ranked && mlirShapedTypeGetRank(stated) != dimensions.rank)
    return refuse_sizes(n, "has the type %s for a shape of %d dimensions", type_text(n->pool->arena, stated),
                        dimensions.rank);
  for (int i = 0; is_ranked && i < dimensions.rank; i++) {
    if (mlirShapedTypeIsDynamicDim(stated, i))
      continue;
    const Index *length = length_of_spans(n, dimensions.along[i]),
                *fixed = whole_number(n, mlirShapedTypeGetDimSize(stated, i));
    if (!require_same(n, length, fixed, "must fit the type that it states"))
      return false;
  }
  mlirValueSetType(value, type_with(n, stated, dimensions));
  return true;
}

// ---- Arguments

static const Index *size_numbered(const Inference *n, int64_t number) {
  const Size *size = &n->sizes.at[number];
  int64_t unit = size->multiple;
  const char *units = unit > 1 ? arena_printf(n->pool->arena, "%s/%ld", size->name, (long)unit) : size->name;
  Range range = {ceil_div(size->least, unit), size->most / unit};
  return index_scale(index_size(&n->pool->indices, units, range, n->usual[number] / unit), unit);
}

// Null after a division by what cannot be positive.
static const Index *size_of_formula(const Inference *n, const Formula *formula) {
  if (formula->kind == FORMULA_SIZE)
    return size_numbered(n, formula->number);
  if (formula->kind == FORMULA_NUMBER)
    return whole_number(n, formula->number);
  const Index *x = size_of_formula(n, formula->left);
  const Index *y = formula->right == formula->left ? x : size_of_formula(n, formula->right);
  bool divides = formula->kind == FORMULA_DIVIDE || formula->kind == FORMULA_REMAINDER;
  if (!x || !y || (divides && y->range.low < 1))
    return nullptr;
  switch (formula->kind) {
  case FORMULA_ADD: return index_add(x, y);
  case FORMULA_SUBTRACT: return index_subtract(x, y);
  case FORMULA_MULTIPLY: return index_times(x, y);
  case FORMULA_DIVIDE: return size_div(x, y);
  case FORMULA_REMAINDER: return index_subtract(x, index_times(size_div(x, y), y));
  case FORMULA_MINIMUM: return size_min(x, y);
  case FORMULA_MAXIMUM: return size_max(x, y);
  case FORMULA_LOG2: return size_log2(x);
  default: return size_exp2(x);
  }
}

static bool give_shape(Inference *n, MlirValue value, const char *what, MlirAttribute shape) {
  Arena *arena = n->pool->arena;
  Formulas extents;
  Error error;
  if (!mlirTypeIsATensor(type_of(value)) || !mlirAttributeIsAString(shape))
    return refuse_sizes(n, "needs a tensor as %s, and a string as its " ROCK_SHAPE, what);
  const char *text = string_copy(arena, mlirStringAttrGetValue(shape));
  if (!shape_parse(arena, n->sizes, text, &extents, &error))
    return refuse_sizes(n, "cannot give %s the shape %s: %s", what, text, error.message);
  Dimensions dimensions = {extents.count, NEW(arena, Spans, extents.count)};
  bool fits = true;
  for (int i = 0; fits && i < extents.count; i++) {
    const Index *length = size_of_formula(n, extents.at[i]);
    fits = length ? spans_of_length(n, length, &dimensions.along[i]) : refuse_sizes(n, "may divide by 0");
  }
  return (fits && give_type(n, value, dimensions)) ||
         refuse_sizes(n, "cannot give %s the shape %s: it %s", what, text, n->fault);
}

bool is_ruler(MlirOperation op) {
  return op_is(op, "tosa.custom") && mlirOperationGetNumResults(op) == 1 &&
         string_is(mlirStringAttrGetValue(op_attribute(op, "domain_name")), "rock") &&
         string_is(mlirStringAttrGetValue(op_attribute(op, "operator_name")), "ruler");
}

// ---- Ops

// Null for a tensor. The table outlives ops, whose addresses come again.
static const Lengths *lengths_of(const Inference *n, MlirValue value) {
  return mlirTypeIsATensor(type_of(value)) ? nullptr : table_get(n->shapes, value.ptr);
}

// The op then takes a constant, with -1 for what is not one.
static void replace_shapes(Inference *n) {
  Builder b = builder_before(n->pool->arena, n->op);
  for (int i = 0; i < mlirOperationGetNumOperands(n->op); i++) {
    MlirValue shape = op_operand(n->op, i);
    const Lengths *lengths = lengths_of(n, shape);
    if (!lengths || op_is(defining_op(shape), "tosa.const_shape"))
      continue;
    int64_t count = lengths->count, *numbers = NEW(b.arena, int64_t, count + 1);
    for (int j = 0; j < count; j++)
      numbers[j] = lengths->at[j]->count ? -1 : lengths->at[j]->constant;
    MlirType type = mlirRankedTensorTypeGet(1, &count, n->pool->index, (MlirAttribute){});
    MlirValue constant =
        BUILD(&b, "tosa.const_shape", .type = type_of(shape),
              .attributes = {
                  {"values", mlirDenseElementsAttrRawBufferGet(type, count * sizeof *numbers, numbers)}});
    table_put(n->shapes, constant.ptr, lengths);
    mlirOperationSetOperand(n->op, i, constant);
  }
}

static bool is_settled(const Inference *n, MlirValue value) {
  const Lengths *lengths = lengths_of(n, value);
  bool settled = !mlirTypeIsATensor(type_of(value)) ||
                 (mlirShapedTypeHasStaticShape(type_of(value)) && !is_sized_tensor(type_of(value)));
  for (int i = 0; lengths && i < lengths->count; i++)
    settled &= !lengths->at[i]->count;
  return settled;
}

static bool infer_op(Inference *n) {
  if (is_shape_op(n->op))
    return infer_shape_op(n);
  if (is_ruler(n->op))
    return give_shape(n, op_result(n->op, 0), "its result", op_attribute(n->op, "implementation_attrs"));
  bool settled = true;
  for (int i = 0; i < mlirOperationGetNumOperands(n->op); i++)
    settled &= is_settled(n, op_operand(n->op, i));
  for (int i = 0; i < mlirOperationGetNumResults(n->op); i++)
    settled &= is_settled(n, op_result(n->op, i));
  Dimensions result;
  if (!settled && !(infer_dimensions(n, &result) && give_type(n, op_result(n->op, 0), result)))
    return false;
  replace_shapes(n);
  return true;
}

// A result that updates an argument is numbered as that is.
static bool infer_return(Inference *n, MlirOperation function) {
  MlirBlock body = op_block(function, 0);
  for (int i = 0; i < mlirOperationGetNumOperands(n->op); i++) {
    MlirAttribute alias = alias_of_result(function, i);
    int64_t position = alias.ptr && mlirAttributeIsAInteger(alias) ? mlirIntegerAttrGetValueInt(alias) : -1;
    if (position < 0 || position >= mlirBlockGetNumArguments(body) ||
        !mlirTypeIsATensor(type_of(op_operand(n->op, i))))
      continue;
    Dimensions own = operand_dimensions(n, i),
               theirs = dimensions_of(n, type_of(mlirBlockGetArgument(body, position)));
    for (int axis = 0; own.rank == theirs.rank && axis < own.rank; axis++) {
      if (!require_same(n, length_of_spans(n, own.along[axis]), length_of_spans(n, theirs.along[axis]),
                        "must give the shape of the argument that it updates"))
        return false;
      renumber_operand(n, i, axis, theirs.along[axis]);
    }
  }
  return true;
}

bool infer_sizes(Inference *n, MlirOperation function) {
  MlirBlock body = op_block(function, 0);
  n->meanings = (Table){.arena = n->pool->arena};
  n->op = function;
  for (int i = 0; i < mlirBlockGetNumArguments(body); i++) {
    MlirAttribute shape = argument_attribute(function, i, ROCK_SHAPE);
    if (shape.ptr &&
        !give_shape(n, mlirBlockGetArgument(body, i), arena_printf(n->pool->arena, "argument %d", i), shape))
      return false;
  }
  FOR_EACH_OP(op, body) {
    n->op = op;
    bool is_inferred = op_is(op, "func.return") ? infer_return(n, function) : infer_op(n);
    if (!is_inferred)
      return false;
  }
  update_signature(n->pool->arena, function);
  erase_unused_ops(function);
  FOR_EACH_OP(op, body)
    if (is_ruler(op) && op_is_unused(op))
      mlirOperationDestroy(op);
  return true;
}
