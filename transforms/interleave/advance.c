// Where memory sets the pace, loads should be in flight at all times. So a load through registers starts as
// soon as those of the trip before are stored, and its value is carried round the loop:
//
//   load 0, load 1 | products | store 0, load 0, store 1, load 1 | products | ...
#include "transforms/interleave/interleave.h"

#include "dialect/rock.h"

typedef struct {
  Arena *arena;
  MlirBlock body;
  Table seen;
  Operations loads, last_stores; // each load, and the last op of the body that stores something of it
} Feeds;

static bool is_made_in(MlirBlock body, MlirValue value) {
  return mlirValueIsAOpResult(value) && mlirOperationGetBlock(defining_op(value)).ptr == body.ptr;
}

// Whether a value can be computed for any trip, from the trip's number alone.
static bool follows_from_trip(MlirBlock body, Table *known, MlirValue value) {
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

// Finds the loads behind what `user` takes.
static void trace_loads(Feeds *feeds, MlirOperation user, MlirOperation store) {
  for (int i = 0; i < mlirOperationGetNumOperands(user); i++) {
    MlirOperation op = defining_op(op_operand(user, i));
    if (!is_made_in(feeds->body, op_operand(user, i)) || table_get(&feeds->seen, op.ptr))
      continue;
    table_put(&feeds->seen, op.ptr, op.ptr);
    if (work_of(op) == WORK_OTHER) {
      trace_loads(feeds, op, store);
    } else if (work_of(op) == WORK_LOAD) {
      PUSH(feeds->arena, feeds->loads, op);
      PUSH(feeds->arena, feeds->last_stores, store);
    }
  }
}

// From the last store to the first.
static Feeds feeds_of(Arena *arena, MlirBlock body) {
  Feeds feeds = {.arena = arena, .body = body, .seen = {.arena = arena}};
  Operations ops = ops_of(arena, body);
  for (int i = ops.count - 1; i >= 0; i--) {
    Operations within = ops_within(arena, ops.at[i]);
    PUSH(arena, within, ops.at[i]);
    bool stores = with_work(arena, within, WORK_STORE).count;
    for (int j = 0; stores && j < within.count; j++)
      trace_loads(&feeds, within.at[j], ops.at[i]);
  }
  return feeds;
}

// Computes values of the body for another trip, which need not exist.
typedef struct {
  Builder b;
  MlirBlock body;
  MlirValue exists;
  Table values;
  Table guards; // joined with `exists`; loads that share a guard can share a descriptor
} OtherTrip;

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

static MlirValue value_in(OtherTrip *trip, MlirValue value);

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

static MlirValue value_in(OtherTrip *trip, MlirValue value) {
  if (!table_get(&trip->values, value.ptr) && is_made_in(trip->body, value)) {
    MlirOperation op = defining_op(value),
                  copy = work_of(op) == WORK_LOAD ? load_in(trip, op) : copy_in(trip, op);
    for (int i = 0; i < mlirOperationGetNumResults(op); i++)
      table_put(&trip->values, op_result(op, i).ptr, op_result(copy, i).ptr);
  }
  return table_get(&trip->values, value.ptr) ? (MlirValue){table_get(&trip->values, value.ptr)} : value;
}

// Erases the old loads, and moves what unpacks a load to just before its first user, since it waits for it.
static void sink_to_users(Arena *arena, MlirBlock body, const Table *unpacking) {
  Operations ops = ops_of(arena, body);
  for (int i = ops.count - 1; i >= 0; i--) {
    MlirOperation op = ops.at[i], user = {};
    bool only_gives_values = work_of(op) == WORK_OTHER || work_of(op) == WORK_LOAD;
    if (only_gives_values && mlirOperationGetNumResults(op) && op_is_unused(op)) {
      mlirOperationDestroy(op);
      continue;
    }
    if (!table_get(unpacking, op.ptr))
      continue;
    for (int r = 0; r < mlirOperationGetNumResults(op); r++)
      for (MlirOpOperand use = mlirValueGetFirstUse(op_result(op, r)); use.ptr;
           use = mlirOpOperandGetNextUse(use)) {
        MlirOperation owner = mlirOpOperandGetOwner(use);
        while (mlirOperationGetBlock(owner).ptr != body.ptr)
          owner = mlirOperationGetParentOperation(owner);
        user = !user.ptr || mlirOperationIsBeforeInBlock(owner, user) ? owner : user;
      }
    mlirOperationMoveBefore(op, user);
  }
}

static void mark_users(Table *marked, MlirBlock body, MlirValue value) {
  for (MlirOpOperand use = mlirValueGetFirstUse(value); use.ptr; use = mlirOpOperandGetNextUse(use)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (work_of(user) != WORK_OTHER || mlirOperationGetBlock(user).ptr != body.ptr ||
        table_get(marked, user.ptr))
      continue;
    table_put(marked, user.ptr, user.ptr);
    for (int i = 0; i < mlirOperationGetNumResults(user); i++)
      mark_users(marked, body, op_result(user, i));
  }
}

static bool is_used_after(MlirValue value, MlirOperation loop) {
  bool used = false;
  for (MlirOpOperand use = mlirValueGetFirstUse(value); use.ptr; use = mlirOpOperandGetNextUse(use)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    while (mlirOperationGetBlock(user).ptr != mlirOperationGetBlock(loop).ptr && !op_is(user, "gpu.func"))
      user = mlirOperationGetParentOperation(user);
    used |= op_is(user, "gpu.func") || mlirOperationIsBeforeInBlock(loop, user);
  }
  return used;
}

// Whether an op only computes, loads into registers, or stores into a ring that the loop alone reads.
static bool serves_next_trip_only(Arena *arena, MlirOperation op, MlirOperation loop, int first_load) {
  Operations ops = ops_within(arena, op);
  PUSH(arena, ops, op);
  bool only = true;
  for (const MlirOperation *each = ops.at; each < ops.at + ops.count; each++)
    only &= work_of(*each) == WORK_STORE
                ? !is_used_after(op_operand(*each, 1), loop)
                : work_of(*each) == WORK_OTHER || op_is_row(*each, &rock_threadwise_load_op) ||
                      op_is(*each, "scf.if") || op_is(*each, "scf.yield");
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    for (int own = 0; own < first_load; own++)
      only &= !mlirValueEqual(op_result(op, i), op_operand(mlirBlockGetTerminator(op_block(loop, 0)), own));
  return only;
}

// The last trip would end by storing a tile that nothing reads, and by starting loads that must be waited
// for. The loop's values from `first_load` on are the loaded ones.
static void skip_last_stores(Arena *arena, MlirOperation loop, MlirValue goes_on, int first_load) {
  MlirBlock body = op_block(loop, 0);
  MlirOperation yield = mlirBlockGetTerminator(body);
  Operations ops = ops_of(arena, body);
  int first = ops.count - 1;
  while (serves_next_trip_only(arena, ops.at[first - 1], loop, first_load)) // a product ends this
    first--;
  Values loaded = {}, unused = {};
  for (int i = first_load; i < mlirOperationGetNumOperands(yield); i++)
    PUSH(arena, loaded, op_operand(yield, i));
  Builder end = builder_before(arena, yield), then, otherwise;
  MlirOperation branch = build_if(&end, goes_on, types_of(arena, loaded), &then, &otherwise);
  build_yield(&then, loaded);
  // Were these the old values, the new ones might be copied over them, which waits for every load.
  for (int i = 0; i < loaded.count; i++)
    PUSH(arena, unused, BUILD(&otherwise, "ub.poison", .type = type_of(loaded.at[i])));
  build_yield(&otherwise, unused);
  for (int i = first; i < ops.count - 1; i++)
    mlirOperationMoveBefore(ops.at[i], mlirBlockGetTerminator(then.block));
  for (int i = 0; i < loaded.count; i++)
    mlirOperationSetOperand(yield, first_load + i, op_result(branch, i));
}

void advance_loads(Arena *arena, MlirOperation loop) {
  MlirBlock body = op_block(loop, 0);
  Feeds feeds = feeds_of(arena, body);
  Table known = {.arena = arena}, unpacking = {.arena = arena};
  for (int i = 0; i < feeds.loads.count; i++)
    if (!follows_from_trip(body, &known, op_result(feeds.loads.at[i], 0)))
      return;
  if (!feeds.loads.count)
    return;

  Builder start = builder_before(arena, mlirBlockGetFirstOperation(body));
  MlirValue following = build_binary(&start, "arith.addi", block_argument(&start, 0), op_operand(loop, 2));
  OtherTrip first = other_trip(builder_before(arena, loop), loop, op_operand(loop, 0)),
            next = other_trip(start, loop, following);
  // Page numbers are fetched before the products, so that no load waits for one.
  Operations loads = with_work(arena, ops_of(arena, body), WORK_LOAD);
  for (int i = 0; i < loads.count; i++)
    if (table_get(&known, loads.at[i].ptr) && !table_get(&feeds.seen, loads.at[i].ptr)) {
      value_in(&first, op_result(loads.at[i], 0));
      value_in(&next, op_result(loads.at[i], 0));
    }
  Values initial = {}, yielded = {};
  for (int i = feeds.loads.count - 1; i >= 0; i--) {
    MlirValue loaded = op_result(feeds.loads.at[i], 0);
    if (i + 1 == feeds.loads.count ||
        !mlirOperationEqual(feeds.last_stores.at[i], feeds.last_stores.at[i + 1]))
      next.b = builder_before(arena, mlirOperationGetNextInBlock(feeds.last_stores.at[i]));
    build_order(&next.b, false);
    PUSH(arena, initial, value_in(&first, loaded));
    PUSH(arena, yielded, value_in(&next, loaded));
    build_order(&first.b, false);
    build_order(&next.b, false);
  }
  int own = (int)mlirBlockGetNumArguments(body);
  carry_too(arena, &loop, initial, yielded);
  for (int i = 0; i < yielded.count; i++) {
    MlirValue loaded = op_result(feeds.loads.at[yielded.count - 1 - i], 0),
              words = block_argument(&start, own + i);
    Builder at_load = builder_before(arena, defining_op(loaded));
    mlirValueReplaceAllUsesOfWith(loaded, build_bitcast(&at_load, words, type_of(loaded)));
    mark_users(&unpacking, body, words);
  }
  sink_to_users(arena, body, &unpacking);
  skip_last_stores(arena, loop, next.exists, own - 1);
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
  Builder start = builder_before(arena, place_for_next_loads(body));
  MlirValue following = build_binary(&start, "arith.addi", block_argument(&start, 0), op_operand(loop, 2));
  OtherTrip first = other_trip(builder_before(arena, loop), loop, op_operand(loop, 0)),
            next = other_trip(start, loop, following);
  Values initial = {}, yielded = {};
  for (int i = 0; i < marked.count; i++) {
    PUSH(arena, initial, value_in(&first, op_result(marked.at[i], 0)));
    PUSH(arena, yielded, value_in(&next, op_result(marked.at[i], 0)));
  }
  int own = (int)mlirBlockGetNumArguments(body);
  carry_too(arena, &loop, initial, yielded);
  for (int i = 0; i < marked.count; i++) {
    MlirValue loaded = op_result(marked.at[i], 0);
    Builder at_load = builder_before(arena, marked.at[i]);
    mlirValueReplaceAllUsesOfWith(
        loaded, build_bitcast(&at_load, mlirBlockGetArgument(body, own + i), type_of(loaded)));
    mlirOperationDestroy(marked.at[i]);
  }
}
