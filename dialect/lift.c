#include "dialect/lift.h"

#include "dialect/rock.h"
#include "dialect/sized.h"
#include "scalar/serial.h"
#include "support/numbers.h"

#include "mlir-c/AffineMap.h"

static const struct {
  const char *name;
  Opcode opcode;
} conversions[] = {
    {"arith.extf", EXPR_CONVERT},
    {"arith.truncf", EXPR_CONVERT},
    {"arith.sitofp", EXPR_CONVERT},
    {"arith.fptosi", EXPR_CONVERT},
    {"arith.extsi", EXPR_CONVERT},
    {"arith.trunci", EXPR_CONVERT},
    {"arith.index_cast", EXPR_CONVERT},
    {"arith.extui", EXPR_CONVERT_UNSIGNED},
    {"arith.uitofp", EXPR_CONVERT_UNSIGNED},
};

static const struct {
  const OpDef *def;
  Opcode opcode;
} own_ops[] = {
    {&rock_index_op, EXPR_INDEX},   {&rock_as_index_op, EXPR_INDEX},
    {&rock_size_op, EXPR_INDEX},    {&rock_nonnegative_op, EXPR_NONNEGATIVE},
    {&rock_read_op, EXPR_READ},     {&rock_reduction_op, EXPR_REDUCTION},
    {&rock_prefix_op, EXPR_PREFIX}, {&rock_sorted_op, EXPR_SORTED},
    {&rock_serial_op, EXPR_SERIAL},
};

static bool is_opcode(MlirOperation op, MlirStringRef name, const OpcodeRow *row) {
  bool real = row->float_op && string_is(name, row->float_op);
  if (!real && !(row->integer_op && string_is(name, row->integer_op)))
    return false;
  MlirAttribute predicate = op_attribute(op, "predicate");
  return !predicate.ptr ||
         mlirIntegerAttrGetValueInt(predicate) == (real ? row->float_predicate : row->integer_predicate);
}

// OPCODE_COUNT if the op is none of ours.
static Opcode opcode_of(MlirOperation op) {
  if (!op.ptr || mlirOperationGetNumResults(op) != 1 || mlirTypeIsAShaped(type_of(op_result(op, 0))))
    return OPCODE_COUNT;
  const OpDef *def = bridge_op_def(op);
  for (int i = 0; def && i < COUNT(own_ops); i++)
    if (def == own_ops[i].def)
      return own_ops[i].opcode;
  MlirStringRef name = op_name(op);
  if (string_is(name, "arith.constant"))
    return EXPR_CONSTANT;
  if (string_is(name, "arith.truncf") && op_attribute(op, "roundingmode").ptr &&
      is_narrow_float(type_of(op_result(op, 0))))
    return EXPR_NARROW;
  for (int i = 0; i < COUNT(conversions); i++)
    if (string_is(name, conversions[i].name))
      return conversions[i].opcode;
  Opcode opcode = 0;
  while (opcode < OPCODE_COUNT && !is_opcode(op, name, &opcodes[opcode]))
    opcode++;
  return opcode;
}

bool can_lift(MlirOperation op) { return opcode_of(op) != OPCODE_COUNT; }
Lifter lifter_create(ExprPool *pool) { return (Lifter){pool, {.arena = pool->arena}}; }
void lift_bind(Lifter *lifter, MlirValue value, const Expr *meaning) {
  table_put(&lifter->lifted, value.ptr, meaning);
}

const Index *axis_variable(ExprPool *pool, Axis axis, int64_t extent) {
  return index_variable(&pool->indices, axis, (Range){0, extent - 1});
}

const Index *lift_index(Lifter *lifter, MlirValue value) {
  const Expr *x = lift_expr(lifter, value);
  return x->opcode == EXPR_INDEX ? x->index : index_of_expr(x, (Range){INT32_MIN, INT32_MAX});
}

// The indices are the op's first operands: the map's dimensions, then its symbols.
static const Index *lift_affine(Lifter *lifter, MlirOperation op, MlirAffineMap map, MlirAffineExpr expr) {
  if (mlirAffineExprIsAConstant(expr))
    return index_constant(&lifter->pool->indices, mlirAffineConstantExprGetValue(expr));
  if (mlirAffineExprIsADim(expr))
    return lift_index(lifter, op_operand(op, (int)mlirAffineDimExprGetPosition(expr)));
  if (mlirAffineExprIsASymbol(expr))
    return lift_index(
        lifter, op_operand(op, (int)(mlirAffineMapGetNumDims(map) + mlirAffineSymbolExprGetPosition(expr))));
  const Index *left = lift_affine(lifter, op, map, mlirAffineBinaryOpExprGetLHS(expr));
  const Index *right = lift_affine(lifter, op, map, mlirAffineBinaryOpExprGetRHS(expr));
  if (mlirAffineExprIsAAdd(expr))
    return index_add(left, right);
  if (mlirAffineExprIsAMul(expr))
    return index_times(left, right);
  if (right->range.high < 1) // nothing could be launched with such a divisor
    return right;
  if (mlirAffineExprIsAMod(expr))
    return index_mod_by(left, right);
  return index_div_by(mlirAffineExprIsACeilDiv(expr) ? index_plus(index_add(left, right), -1) : left, right);
}

static const Index *lift_map(Lifter *lifter, MlirOperation op) {
  if (op_is_row(op, &rock_size_op))
    return size_of_attribute(lifter->pool, op_attribute(op, "size"));
  if (op_is_row(op, &rock_as_index_op))
    return index_of_expr(lift_expr(lifter, op_operand(op, 0)),
                         (Range){op_integer(op, "low"), op_integer(op, "high")});
  MlirAffineMap map = mlirAffineMapAttrGetValue(op_attribute(op, "map"));
  return lift_affine(lifter, op, map, mlirAffineMapGetResult(map, 0));
}

static const Expr *lift_guard(Lifter *lifter, MlirOperation op) {
  MlirValue guard = op_field(op, ACCESS_GUARD);
  return guard.ptr ? lift_expr(lifter, guard) : expr_bool(lifter->pool, true);
}

bool is_walk(MlirOperation op) { return op_is(op, "scf.for") && op_attribute(op, ROCK_WALK).ptr; }
Variable variable_of_loop(MlirOperation loop) { return is_walk(loop) ? VARIABLE_TILE : VARIABLE_TRIP; }

int serial_depth_within(MlirOperation serial) {
  int64_t depth = 0;
  FOR_EACH_OP(op, op_block(serial, 0))
    if (op_is_row(op, &rock_serial_op))
      depth = larger(depth, serial_depth_within(op) + 1);
  return (int)depth;
}

static const Index *variable_of_serial(Lifter *lifter, MlirOperation serial) {
  return serial_variable(lifter->pool, serial_depth_within(serial), op_integer(serial, "count"));
}

static const Expr *lift_serial(Lifter *lifter, MlirOperation op) {
  const Expr *term = lift_expr(lifter, op_operand(mlirBlockGetTerminator(op_block(op, 0)), 0));
  return expr_serial(combiner_of(op_attribute(op, "combiner")), variable_of_serial(lifter, op), term);
}

static const Expr *lift_workgroup(Lifter *lifter, MlirValue value, int64_t count) {
  Range range = {0, count - 1};
  return expr_index(index_variable(&lifter->pool->indices, VARIABLE_WORKGROUP, range), type_of(value));
}

static const Expr *lift_counter(Lifter *lifter, MlirValue value, MlirOperation loop) {
  int64_t first = lift_index(lifter, op_operand(loop, 0))->range.low;
  Range range = {first, larger(first, lift_index(lifter, op_operand(loop, 1))->range.high - 1)};
  return expr_index(index_variable(&lifter->pool->indices, variable_of_loop(loop), range), type_of(value));
}

static const Expr *lift_variable(Lifter *lifter, MlirValue value) {
  MlirOperation op = defining_op(value);
  MlirOperation owner =
      op.ptr ? (MlirOperation){} : mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value));
  if (op_is_row(owner, &rock_serial_op))
    return expr_index(variable_of_serial(lifter, owner), type_of(value));
  if (op_is_row(owner, &rock_blockwise_roles_op)) // the number of a tile
    return lift_workgroup(lifter, value, op_integer(owner, "tiles"));
  if (op_is(op, "gpu.block_id") && op_attribute(op, "upper_bound").ptr)
    return lift_workgroup(lifter, value, op_integer(op, "upper_bound"));
  if (op_is(owner, "scf.for") && mlirBlockArgumentGetArgNumber(value) == 0)
    return lift_counter(lifter, value, owner);
  bool is_uniform = op_is_row(op, &rock_blockwise_scalar_op);
  return expr_value(lifter->pool, value, USES(is_uniform ? VARIABLE_WORKGROUP : VARIABLE_LOCAL));
}

static const Expr *lift_op(Lifter *lifter, MlirValue value) {
  MlirOperation op = defining_op(value);
  Expr shape = {.opcode = opcode_of(op), .type = type_of(value)};
  switch (shape.opcode) {
  case OPCODE_COUNT: return lift_variable(lifter, value);
  case EXPR_CONSTANT:
    if (type_is_float(shape.type))
      return expr_real(lifter->pool, shape.type, mlirFloatAttrGetValueDouble(op_attribute(op, "value")));
    return expr_integer(lifter->pool, shape.type, op_integer(op, "value"));
  case EXPR_INDEX:
  case EXPR_NONNEGATIVE: return expr_rebuild(&shape, shape.operands, lift_map(lifter, op));
  case EXPR_READ: {
    const Index *index = lift_map(lifter, op);
    return expr_read(op_field(op, ACCESS_BUFFER), index, lift_guard(lifter, op));
  }
  case EXPR_SERIAL: return lift_serial(lifter, op);
  case EXPR_PREFIX:
  case EXPR_REDUCTION: shape.integer = combiner_of(op_attribute(op, "combiner")); [[fallthrough]];
  default:
    for (int i = 0; i < opcodes[shape.opcode].arity; i++)
      shape.operands[i] = lift_expr(lifter, op_operand(op, i));
    return expr_rebuild(&shape, shape.operands, nullptr);
  }
}

const Expr *lift_expr(Lifter *lifter, MlirValue value) {
  const Expr *x = table_get(&lifter->lifted, value.ptr);
  if (!x) {
    x = lift_op(lifter, value);
    lift_bind(lifter, value, x);
  }
  return x;
}

Region lift_region(Lifter *lifter, MlirBlock block, Uses axes, const Extents *extents) {
  ExprPool *pool = lifter->pool;
  int indices = 0;
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    if (axes & USES(axis))
      lift_bind(lifter, mlirBlockGetArgument(block, indices++),
                expr_index(axis_variable(pool, axis, extents->of[axis]), pool->index));
  for (int i = indices; i < mlirBlockGetNumArguments(block); i++) {
    MlirValue argument = mlirBlockGetArgument(block, i);
    lift_bind(lifter, argument, expr_argument(pool, i - indices, type_of(argument)));
  }
  Region region = {};
  FOR_EACH_OP(op, block) {
    if (op_is_row(op, &rock_write_op)) {
      Write write = {.buffer = op_field(op, ACCESS_BUFFER), .index = lift_map(lifter, op)};
      write.guard = lift_guard(lifter, op);
      write.value = lift_expr(lifter, op_field(op, WRITE_VALUE));
      PUSH(pool->arena, region.writes, write);
    } else if (op_is_row(op, &rock_yield_op)) {
      for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
        PUSH(pool->arena, region.yields, lift_expr(lifter, op_operand(op, i)));
    }
  }
  return region;
}

Write rewrite_write(Rewrite *rewrite, Write write) {
  write.index = rewrite_index(rewrite, write.index);
  write.value = rewrite_expr(rewrite, write.value);
  write.guard = rewrite_expr(rewrite, write.guard);
  if (rewrite->guard)
    write.guard = expr_and(write.guard, rewrite->guard);
  return write;
}

Uses write_uses(const Write *write) { return write->index->uses | write->guard->uses | write->value->uses; }

void nodes_add_write(Nodes *nodes, const Write *write) {
  nodes_add(nodes, write->value);
  nodes_add(nodes, write->guard);
  nodes_add_index(nodes, write->index);
}
