#include "transforms/interleave/early_loads.h"

#include "dialect/rock.h"

bool is_made_in(MlirBlock body, MlirValue value) {
  return mlirValueIsAOpResult(value) && mlirOperationGetBlock(defining_op(value)).ptr == body.ptr;
}

bool follows_from_trip(MlirBlock body, Table *known, MlirValue value) {
  if (!is_made_in(body, value))
    return mlirValueIsAOpResult(value) || mlirBlockArgumentGetOwner(value).ptr != body.ptr ||
           mlirBlockArgumentGetArgNumber(value) == 0;
  MlirOperation op = defining_op(value);
  if (table_get(known, op.ptr))
    return true;
  bool follows = work_of(op) == WORK_OTHER || work_of(op) == WORK_LOAD;
  for (int i = 0; follows && i < mlirOperationGetNumOperands(op); i++)
    follows = follows_from_trip(body, known, op_operand(op, i));
  table_put(known, op.ptr, follows ? op.ptr : nullptr);
  return follows;
}

static OtherTrip other_trip(Builder b, MlirOperation loop, MlirValue trip) {
  enum { SIGNED_LESS = 2 };
  OtherTrip other = {
      .b = b, .body = op_block(loop, 0), .values = {.arena = b.arena}, .guards = {.arena = b.arena}};
  table_put(&other.values, mlirBlockGetArgument(other.body, 0).ptr, trip.ptr);
  other.exists = BUILD(&b, "arith.cmpi", .operands = VALUES(trip, op_operand(loop, 1)),
                       .type = integer_type(b.context, 1),
                       .attributes = {{"predicate", integer_attribute(b.context, 64, SIGNED_LESS)}});
  return other;
}

static MlirOperation load_in(OtherTrip *trip, MlirOperation load) {
  MlirValue fields[GLOBAL_LIVE + 1];
  OpParts parts = {.type = type_of(op_result(load, 0)),
                   .attributes = {{"whole_offset", op_attribute(load, "whole_offset")}}};
  for (int group = 0; group < COUNT(fields); group++) {
    fields[group] = op_field(load, group).ptr ? value_in(trip, op_field(load, group)) : (MlirValue){};
    parts.groups[group] = (Values){&fields[group], 1};
  }
  MlirValue own = fields[GLOBAL_VALID];
  if (own.ptr && !table_get(&trip->guards, own.ptr))
    table_put(&trip->guards, own.ptr, build_binary(&trip->b, "arith.andi", own, trip->exists).ptr);
  fields[GLOBAL_VALID] = own.ptr ? (MlirValue){table_get(&trip->guards, own.ptr)} : trip->exists;
  return build_row_op(&trip->b, &rock_threadwise_load_op, &parts);
}

static MlirOperation copy_in(OtherTrip *trip, MlirOperation op) {
  MlirOperation copy = mlirOperationClone(op);
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
    mlirOperationSetOperand(copy, i, value_in(trip, op_operand(op, i)));
  mlirBlockInsertOwnedOperationBefore(trip->b.block, trip->b.before, copy);
  return copy;
}

MlirValue value_in(OtherTrip *trip, MlirValue value) {
  if (!table_get(&trip->values, value.ptr) && is_made_in(trip->body, value)) {
    MlirOperation op = defining_op(value),
                  copy = work_of(op) == WORK_LOAD ? load_in(trip, op) : copy_in(trip, op);
    for (int i = 0; i < mlirOperationGetNumResults(op); i++)
      table_put(&trip->values, op_result(op, i).ptr, op_result(copy, i).ptr);
  }
  return table_get(&trip->values, value.ptr) ? (MlirValue){table_get(&trip->values, value.ptr)} : value;
}

EarlyLoads early_loads(Arena *arena, MlirOperation loop, MlirOperation place) {
  Builder in_body = builder_before(arena, place);
  MlirValue following =
      build_binary(&in_body, "arith.addi", block_argument(&in_body, 0), op_operand(loop, 2));
  OtherTrip first = other_trip(builder_before(arena, loop), loop, op_operand(loop, 0));
  return (EarlyLoads){.first = first, .next = other_trip(in_body, loop, following)};
}

void start_early(EarlyLoads *early, MlirOperation load) {
  Arena *arena = early->first.b.arena;
  MlirValue loaded = op_result(load, 0);
  PUSH(arena, early->loaded, loaded);
  PUSH(arena, early->initial, value_in(&early->first, loaded));
  PUSH(arena, early->yielded, value_in(&early->next, loaded));
}

Values carry_early_loads(const EarlyLoads *early, MlirOperation *loop) {
  Arena *arena = early->first.b.arena;
  MlirBlock body = early->next.body;
  int own = (int)mlirBlockGetNumArguments(body);
  carry_too(arena, loop, early->initial, early->yielded);
  Values carried = {};
  for (int i = 0; i < early->loaded.count; i++) {
    MlirValue loaded = early->loaded.at[i], words = mlirBlockGetArgument(body, own + i);
    Builder at_load = builder_before(arena, defining_op(loaded));
    mlirValueReplaceAllUsesOfWith(loaded, build_bitcast(&at_load, words, type_of(loaded)));
    PUSH(arena, carried, words);
  }
  return carried;
}

// After the barrier, which would count them among its copies, and before the copies, which they would wait
// for.
static MlirOperation place_for_next_loads(MlirBlock body) {
  FOR_EACH_OP(op, body)
    if (work_of(op) != WORK_OTHER)
      return op_is_row(op, &rock_barrier_op) ? mlirOperationGetNextInBlock(op) : op;
  return mlirBlockGetTerminator(body);
}

void load_ahead_where_marked(Arena *arena, MlirOperation loop) {
  MlirBlock body = op_block(loop, 0);
  Table known = {.arena = arena};
  Operations marked = {};
  FOR_EACH_OP(op, body)
    if (work_of(op) == WORK_LOAD && op_attribute(op, "ahead").ptr &&
        follows_from_trip(body, &known, op_result(op, 0)))
      PUSH(arena, marked, op);
  if (!marked.count)
    return;
  EarlyLoads early = early_loads(arena, loop, place_for_next_loads(body));
  for (int i = 0; i < marked.count; i++)
    start_early(&early, marked.at[i]);
  carry_early_loads(&early, &loop);
  for (int i = 0; i < marked.count; i++)
    mlirOperationDestroy(marked.at[i]);
}
