// Where memory sets the pace, loads should be in flight at all times. So a load through registers starts as
// soon as those of the trip before are stored, and its value is carried round the loop:
//
//   load 0, load 1 | products | store 0, load 0, store 1, load 1 | products | ...
//
// Which trip fills which slot is settled by then (transforms/schedule), and stays. Only this level knows
// whether a trip is too short to hide its loads.
#include "transforms/interleave/early_loads.h"

#include "dialect/rock.h"

typedef struct {
  Arena *arena;
  MlirBlock body;
  Table seen;
  Operations loads, last_stores; // each load, and the last op of the body that stores something of it
} Feeds;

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

  EarlyLoads early = early_loads(arena, loop, mlirBlockGetFirstOperation(body));
  // Page numbers are fetched before the products, so that no load waits for one.
  Operations loads = with_work(arena, ops_of(arena, body), WORK_LOAD);
  for (int i = 0; i < loads.count; i++)
    if (table_get(&known, loads.at[i].ptr) && !table_get(&feeds.seen, loads.at[i].ptr)) {
      value_in(&early.first, op_result(loads.at[i], 0));
      value_in(&early.next, op_result(loads.at[i], 0));
    }
  MlirOperation store = {};
  for (int i = feeds.loads.count - 1; i >= 0; i--) {
    if (feeds.last_stores.at[i].ptr != store.ptr) {
      store = feeds.last_stores.at[i];
      early.next.b = builder_before(arena, mlirOperationGetNextInBlock(store));
    }
    build_order(&early.next.b);
    start_early(&early, feeds.loads.at[i]);
    build_order(&early.first.b);
    build_order(&early.next.b);
  }
  int first_load = (int)mlirOperationGetNumResults(loop);
  Values carried = carry_early_loads(&early, &loop);
  for (int i = 0; i < carried.count; i++)
    mark_users(&unpacking, body, carried.at[i]);
  sink_to_users(arena, body, &unpacking);
  skip_last_stores(arena, loop, early.next.exists, first_load);
}
