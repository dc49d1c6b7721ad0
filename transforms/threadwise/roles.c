// A producer and its consumers, and the mbarriers between them. Each slot has two: one says that it is full,
// and one that it is free. An mbarrier flips a bit each time that it completes, and a wait names the parity
// that it needs to have passed. With three slots:
//
//   trip                        0  1  2  3  4  5  6
//   slot                        0  1  2  0  1  2  0
//   consumers wait for full     0  0  0  1  1  1  0
//   the producer waits for free 1  1  1  0  0  0  1     a new mbarrier counts as having passed 1
#include "transforms/threadwise/lane.h"

#include "dialect/rock.h"
#include "dialect/sized.h"
#include "support/numbers.h"

enum { REGISTER_STEP = 8, MIN_PRODUCER_REGISTERS = 32, MAX_FILLS = 1 << 30 };
typedef enum { FULL, FREE } Meaning;

static OpParts mbarrier_parts(Lane *l, const Ring *ring, const Index *fill, Meaning meaning) {
  OpParts parts = {};
  const Index *number = index_plus(index_mod(fill, ring->slots), (int64_t)meaning * ring->slots);
  PUSH(l->pool->arena, parts.groups[SIGNAL_MEMORY], (MlirValue){table_get(&l->mbarriers, ring->value.ptr)});
  PUSH(l->pool->arena, parts.groups[SIGNAL_INDEX], emit_index(&l->emitter, number, l->pool->index));
  return parts;
}

static void build_signal_op(Lane *l, const OpDef *def, OpParts parts, const char *name, int64_t count) {
  parts.attributes[0].name = name;
  parts.attributes[0].value = count ? integer_attribute(l->pool->context, 64, count) : (MlirAttribute){};
  build_row_op(here(&l->emitter), def, &parts);
}

// A slot is free from the start, so the producer waits for the lap before, which a new mbarrier has passed.
static void wait_until(Lane *l, const Slot *slot, Meaning meaning) {
  OpParts parts = mbarrier_parts(l, &slot->ring, slot->fill, meaning);
  const Index *lap = index_div(slot->fill, slot->ring.slots);
  const Index *parity = index_mod(index_plus(lap, meaning == FREE ? 1 : 0), 2);
  PUSH(l->pool->arena, parts.groups[WAIT_PARITY], emit_index(&l->emitter, parity, l->pool->i32));
  build_row_op(here(&l->emitter), &rock_threadwise_wait_op, &parts);
}

static bool check_in_role(const Lane *l, MlirOperation op) {
  if (!l->round)
    return op_error(op, "uses a ring with signals outside a rock.blockwise_roles");
  return true;
}

bool lower_acquire(Lane *l, MlirOperation op) {
  if (!ring_of(op_operand(op, SLOT_RING)).has_mbarriers)
    return true;
  if (!check_in_role(l, op))
    return false;
  Slot slot = slot_of(l, op);
  wait_until(l, &slot, FULL);
  return true;
}

bool lower_release(Lane *l, MlirOperation op) {
  Slot slot = slot_of(l, defining_op(op_operand(op, 0)));
  if (!slot.ring.has_mbarriers)
    return op_error(op, "has no threadwise form; is the loop scheduled?");
  build_signal_op(l, &rock_threadwise_signal_op, mbarrier_parts(l, &slot.ring, slot.fill, FREE), "bytes", 0);
  return true;
}

bool lower_tma_copy(Lane *l, MlirOperation op) {
  Slot slot = slot_of(l, op);
  const Expr *element = lift_tile_region(&l->lifter, op).yields.at[0];
  TmaCopy copy;
  if (!plan_tma_copy(&slot.ring.lds, element, &copy))
    return op_error(op, "cannot be a bulk copy: that needs a box of an aligned, strided view");
  if (!check_in_role(l, op))
    return false;
  wait_until(l, &slot, FREE);
  OpParts full = mbarrier_parts(l, &slot.ring, slot.fill, FULL);
  build_signal_op(l, &rock_threadwise_signal_op, full, "bytes", lds_bytes(&slot.ring.lds));
  int64_t box = copy.view.box_columns * copy.view.box_rows;
  for (int64_t panel = 0; panel * box < digits_size(&slot.ring.lds.offsets); panel++) {
    Values origin = {};
    for (int i = 0; i < COUNT(copy.origin); i++)
      PUSH(l->pool->arena, origin,
           emit_index(&l->emitter, index_plus(copy.origin[i], i ? 0 : panel * copy.view.box_columns),
                      l->pool->i32));
    MlirValue index = emit_index(&l->emitter, index_plus(slot.start, panel * box), l->pool->index);
    BUILD_OP(here(&l->emitter), &rock_threadwise_bulk_load_op,
             .groups = {full.groups[SIGNAL_MEMORY], full.groups[SIGNAL_INDEX], VALUES(element->value), origin,
                        VALUES(slot.view), VALUES(index)},
             .attributes = {{"view", tma_view_attribute(l->pool->context, &copy.view)}});
  }
  return true;
}

static const Expr *run_time(Lane *l, MlirValue value) {
  return expr_value(l->pool, value, USES(VARIABLE_LOCAL));
}

// The producer's waves are past those that VARIABLE_WAVE counts, so they are told apart by the bare number.
static MlirValue compare_wave(Lane *l, Opcode opcode, int wave) {
  return emit_expr(&l->emitter,
                   expr_with(opcode, run_time(l, variable_value(&l->emitter, VARIABLE_WAVE)), wave));
}

static void begin_wave(Lane *l, int wave) {
  Builder then;
  MlirValue condition = compare_wave(l, EXPR_EQUAL, wave);
  build_if(here(&l->emitter), condition, (Types){}, &then, nullptr);
  scope_open(&l->emitter, then, 0);
}

static void end_block(Lane *l, Values yielded) {
  build_yield(here(&l->emitter), yielded);
  scope_close(&l->emitter);
}

static void start_mbarriers(Lane *l, MlirBlock kernel) {
  LIST(Ring) rings = {};
  FOR_EACH_OP(op, kernel)
    if (op_is_row(op, &rock_lds_ring_op) && op_attribute(op, "signals").ptr)
      PUSH(l->pool->arena, rings, ring_of(op_result(op, 0)));
  for (const Ring *ring = rings.at; ring < rings.at + rings.count; ring++)
    table_put(&l->mbarriers, ring->value.ptr,
              build_lds_view(l, l->pool->i64, ring->mbarriers_offset_bytes,
                             (int64_t)ring->slots * MBARRIERS_PER_SLOT)
                  .ptr);
  begin_wave(l, l->waves);
  for (const Ring *ring = rings.at; ring < rings.at + rings.count; ring++)
    for (int slot = 0; slot < ring->slots; slot++)
      for (Meaning meaning = FULL; meaning <= FREE; meaning++)
        build_signal_op(l, &rock_threadwise_signal_init_op,
                        mbarrier_parts(l, ring, index_constant(&l->pool->indices, slot), meaning), "arrivals",
                        meaning == FULL ? ring->siblings : l->waves);
  end_block(l, (Values){});
  build_barrier(here(&l->emitter), ANY_COPIES);
}

// Every wave starts with an equal share of the registers. If that is less than a wave can have, the producer
// hands the consumers all that it can spare.
static void trade_registers(Lane *l, int role) {
  const Chip *chip = l->chip;
  int64_t consumers = ceil_div(l->waves, chip->simds),
          share = chip->registers / (consumers + 1) / REGISTER_STEP * REGISTER_STEP;
  if (share >= chip->lane_registers)
    return;
  int64_t all = share * (consumers + 1),
          each = (all - MIN_PRODUCER_REGISTERS) / consumers / REGISTER_STEP * REGISTER_STEP;
  BUILD_OP(
      here(&l->emitter), &rock_threadwise_registers_op,
      .attributes = {{"before", integer_attribute(l->pool->context, 64, share)},
                     {"after", integer_attribute(l->pool->context, 64,
                                                 role == ROLE_CONSUMER ? each : all - (consumers * each))}});
}

// Odd rounds deal the tiles backwards, which evens out work that falls from one tile to the next.
static const Expr *tile_in_round(const Expr *round, const Expr *id, int64_t workgroups) {
  const Expr *mirrored = expr_binary(EXPR_SUBTRACT, expr_like(id, (double)workgroups - 1), id);
  return expr_binary(EXPR_ADD, expr_with(EXPR_MULTIPLY, round, (double)workgroups),
                     expr_select(expr_with(EXPR_EQUAL, expr_with(EXPR_AND, round, 1), 0), id, mirrored));
}

static bool take_tiles(Lane *l, MlirOperation roles, int role) {
  Emitter *emitter = &l->emitter;
  MlirType i32 = l->pool->i32;
  int64_t workgroups = op_integer(roles, "workgroups");
  MlirAttribute live_tiles = op_attribute(roles, "live_tiles");
  const Index *tiles = size_of_attribute(l->pool, live_tiles.ptr ? live_tiles : op_attribute(roles, "tiles"));
  const Expr *id = run_time(l, build_cast(here(emitter), "arith.index_cast",
                                          build_grid_id(here(emitter), "gpu.block_id", workgroups), i32));
  const Expr *whole_rounds = expr_index(size_div(tiles, index_constant(tiles->pool, workgroups)), i32);
  const Expr *has_one_more =
      expr_binary(EXPR_GREATER, expr_index(tiles, i32), tile_in_round(whole_rounds, id, workgroups));
  MlirValue zero = emit_expr(emitter, expr_like(id, 0)),
            rounds = emit_expr(emitter, expr_binary(EXPR_ADD, whole_rounds, expr_convert(has_one_more, i32)));
  Builder body;
  build_for(here(emitter), zero, rounds, VALUES(zero), &body);
  scope_open(emitter, body, 0);
  scope_bind(emitter, VARIABLE_WORKGROUP,
             emit_expr(emitter, tile_in_round(run_time(l, block_argument(&body, 0)), id, workgroups)));
  const Index **counters[] = {&l->round, &l->earlier_trips};
  for (int i = 0; i < COUNT(counters); i++)
    *counters[i] = index_of_expr(expr_value(l->pool, block_argument(&body, i), USES(VARIABLE_WORKGROUP)),
                                 (Range){0, MAX_FILLS});
  l->trips = index_constant(&l->pool->indices, 0);
  MlirBlock block = op_block(roles, role);
  if (!lower_block(l, block, mlirBlockGetTerminator(block)))
    return false;
  end_block(l, VALUES(emit_index(emitter, index_add(l->earlier_trips, l->trips), i32)));
  l->round = nullptr;
  return true;
}

bool lower_roles(Lane *l, MlirOperation op) {
  start_mbarriers(l, mlirOperationGetBlock(op));
  Builder roles[2];
  MlirValue produces = compare_wave(l, EXPR_GREATER_EQUAL, l->waves);
  build_if(here(&l->emitter), produces, (Types){}, &roles[ROLE_PRODUCER], &roles[ROLE_CONSUMER]);
  for (int role = ROLE_PRODUCER; role <= ROLE_CONSUMER; role++) {
    scope_open(&l->emitter, roles[role], USES(VARIABLE_LANE) | USES(VARIABLE_WAVE));

    trade_registers(l, role);
    if (role == ROLE_PRODUCER)
      begin_wave(l, l->waves);
    if (!take_tiles(l, op, role))
      return false;
    if (role == ROLE_PRODUCER)
      end_block(l, (Values){});
    end_block(l, (Values){});
  }
  return true;
}
