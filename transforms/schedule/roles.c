// The style of a producer and consumers. One wave does nothing but start TMA copies, as far ahead as the
// rings allow. Fills, acquires and releases then wait for and arrive at mbarriers, and no barrier is left, so
// the groups of consumers drift apart: one multiplies while another is busy with its softmax or its stores.
//
// A workgroup stays on its compute unit and takes tile after tile, so that the next tile's operands arrive
// during this one's epilogue.
#include "transforms/schedule/schedule.h"

#include "dialect/arch.h"
#include "dialect/launch.h"
#include "dialect/rock.h"
#include "dialect/sized.h"
#include "support/numbers.h"
#include "transforms/gridwise/tiling.h"

enum { MAX_CONSUMER_WAVES = 16 };

static bool is_tma_copy(Lifter *lifter, MlirOperation op) {
  if (!op_is_row(op, &rock_blockwise_load_tile_op) || !op_attribute(op, "bytes").ptr)
    return false;
  LdsLayout lds = ring_of(op_operand(op, SLOT_RING)).lds;
  return plan_tma_copy(&lds, lift_tile_region(lifter, op).yields.at[0], &(TmaCopy){});
}

// Consumers may fill a slot themselves, but not in the loop. The producer holds no tile, so it could not
// follow a loop whose bounds came from one. A reduction among waves would need LDS that the next tile is
// using.
static bool allows_roles(Lifter *lifter, const Chip *chip, int64_t waves, MlirOperation op) {
  if (op_is_row(op, &rock_blockwise_load_tile_op))
    return !op_is(mlirOperationGetParentOperation(op), "scf.for") || is_tma_copy(lifter, op);
  if (op_is_row(op, &rock_blockwise_reduce_op)) {
    Layout from = tile_layout(op_operand(op, 0)), to = tile_layout(op_result(op, 0));
    return digits_equal(&from.waves, &to.waves);
  }
  if (op_is_row(op, &rock_blockwise_gemm_op)) {
    const Mma *mma = gemm_instruction(lifter->pool->arena, op);
    Layout sums = tile_layout(op_result(op, 0));
    return mma_is_for_group(mma) && fits_beside_producer(chip, mma, waves, digits_size(&sums.registers));
  }
  return !op_is_row(op, &rock_blockwise_scalar_op);
}

static void copy_fills(Lifter *lifter, Emitter *producer, MlirBlock block) {
  ExprPool *pool = lifter->pool;
  FOR_EACH_OP(op, block)
    if (op_is_row(op, &rock_blockwise_load_tile_op) && ring_of(op_operand(op, SLOT_RING)).has_mbarriers) {
      TileLoad load = lift_load_tile(lifter, op);
      load.direct_bytes = 0;
      build_load_tile(producer, &load);
      mlirOperationDestroy(op);
    } else if (op_is(op, "scf.for")) {
      MlirValue first = emit_index(producer, lift_index(lifter, op_operand(op, 0)), pool->index);
      MlirValue end = emit_index(producer, lift_index(lifter, op_operand(op, 1)), pool->index);
      Builder body;
      build_for(here(producer), first, end, (Values){}, &body);
      scope_open(producer, body, 0);
      scope_bind(producer, VARIABLE_TRIP, block_argument(&body, 0));
      copy_fills(lifter, producer, op_block(op, 0));
      build_yield(here(producer), (Values){});
      scope_close(producer);
    }
}

static bool is_for_both_roles(MlirOperation op) {
  return op_is_row(op, &rock_lds_ring_op) || op_is_row(op, &rock_await_launches_op) ||
         op_is(op, "gpu.return");
}

static void split_roles(Lifter *lifter, MlirOperation function, MlirOperation id, int64_t workgroups,
                        MlirAttribute live_tiles) {
  ExprPool *pool = lifter->pool;
  MlirBlock body = op_block(function, 0);
  Builder b = builder_before(pool->arena, mlirBlockGetTerminator(body));
  MlirOperation roles =
      BUILD_OP(&b, &rock_blockwise_roles_op,
               .attributes = {{"tiles", integer_attribute(b.context, 64, op_integer(id, "upper_bound"))},
                              {"workgroups", integer_attribute(b.context, 64, workgroups)},
                              {"live_tiles", live_tiles}});
  Builder produce = build_block(&b, roles, ROLE_PRODUCER, TYPES(pool->index)),
          consume = build_block(&b, roles, ROLE_CONSUMER, TYPES(pool->index));
  Emitter producer = emitter_create(pool, produce);
  scope_bind(&producer, VARIABLE_WORKGROUP, block_argument(&produce, 0));
  copy_fills(lifter, &producer, body);
  BUILD_OP(&produce, &rock_yield_op);

  MlirOperation end = BUILD_OP(&consume, &rock_yield_op);
  mlirValueReplaceAllUsesOfWith(op_result(id, 0), block_argument(&consume, 0));
  mlirOperationDestroy(id);
  FOR_EACH_OP(op, body)
    if (!is_for_both_roles(op) && !mlirOperationEqual(op, roles))
      mlirOperationMoveBefore(op, end);
  schedule_with_barriers(pool, function, consume.block);
}

// The mbarriers go after the last ring, and leave a granule for the news that a workgroup is its cell's last.
// False if they do not fit.
static bool place_mbarriers(const Chip *chip, Operations rings, Values filled_by_tma) {
  int64_t end = 0, mbarriers = 0;
  for (int i = 0; i < rings.count; i++) {
    Ring ring = ring_of(op_result(rings.at[i], 0));
    end = larger(end, ring_end_bytes(&ring));
    mbarriers += (int64_t)ring.slots * MBARRIERS_PER_SLOT;
  }
  if (end + (mbarriers * MBARRIER_BYTES) + GRANULE_BYTES > chip->lds_bytes)
    return false;
  for (const MlirValue *ring = filled_by_tma.at; ring < filled_by_tma.at + filled_by_tma.count; ring++) {
    op_set_attribute(defining_op(*ring), "signals", integer_attribute(mlirValueGetContext(*ring), 64, end));
    end += (int64_t)ring_of(*ring).slots * MBARRIERS_PER_SLOT * MBARRIER_BYTES;
  }
  return true;
}

bool schedule_with_roles(ExprPool *pool, MlirOperation function) {
  const Chip *chip = chip_of(function);
  int threads = workgroup_threads(function);
  if (!chip->producer_waves || threads > MAX_CONSUMER_WAVES * chip->wave_size)
    return false;
  Lifter lifter = lifter_create(pool);
  Operations ops = ops_within(pool->arena, function), rings = {}, ids = {};
  Values filled_by_tma = {};
  for (int i = 0; i < ops.count; i++) {
    if (!allows_roles(&lifter, chip, threads / chip->wave_size, ops.at[i]))
      return false;
    if (op_is_row(ops.at[i], &rock_lds_ring_op))
      PUSH(pool->arena, rings, ops.at[i]);
    if (is_tma_copy(&lifter, ops.at[i]) && !op_integer_or(ops.at[i], "sibling", 0))
      PUSH(pool->arena, filled_by_tma, op_operand(ops.at[i], SLOT_RING));
    if (op_is(ops.at[i], "gpu.block_id") && op_attribute(ops.at[i], "upper_bound").ptr)
      PUSH(pool->arena, ids, ops.at[i]);
  }
  if (ids.count != 1 || !place_mbarriers(chip, rings, filled_by_tma))
    return false;

  int64_t tiles = op_integer(ids.at[0], "upper_bound"), workgroups = smaller(tiles, chip->compute_units);
  MlirAttribute live_tiles = op_attribute(function, ROCK_WORKGROUPS), launched = {};
  if (is_size_attribute(live_tiles))
    launched = size_attribute(
        size_min(size_of_attribute(pool, live_tiles), index_constant(&pool->indices, workgroups)));
  split_roles(&lifter, function, ids.at[0], workgroups, live_tiles);
  threads += chip->producer_waves * chip->wave_size;
  op_set_attribute(function, "known_block_size",
                   mlirDenseI32ArrayGet(pool->context, 3, (int32_t[]){threads, 1, 1}));
  Operations launches = launches_of(pool->arena, function);
  for (int i = 0; i < launches.count; i++) {
    LaunchShape shape = launch_shape(pool->arena, launches.at[i]);
    set_launch_shape(
        pool->arena, launches.at[i],
        (LaunchShape){
            .grid = {workgroups}, .block = {threads}, .arguments = shape.arguments, .workgroups = launched});
    launch_note(pool->arena, launches.at[i],
                arena_printf(pool->arena,
                             "a producer loads %d of the operands by bulk copies, for %ld tiles in all",
                             filled_by_tma.count, (long)tiles));
  }
  return true;
}
