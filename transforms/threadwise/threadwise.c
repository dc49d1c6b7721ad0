// Rewrites a kernel's body for one lane, statement by statement. Scalar ops are not visited: they are lifted
// and emitted again when a statement needs them.
#include "transforms/threadwise/lane.h"

#include "dialect/arch.h"
#include "dialect/rock.h"
#include "support/numbers.h"
#include "transforms/passes.h"

// Tiles cross the edges of regions in the pieces that they were computed in, so that nothing is copied.
static int carried_width(const Lane *l, MlirValue yielded) {
  MlirOperation op = defining_op(yielded);
  const Mma *mma = op_is_row(op, &rock_blockwise_gemm_op) ? gemm_instruction(l->pool->arena, op) : nullptr;
  return mma && !mma_is_for_group(mma) ? digits_size(&mma->form->result.registers) : 1;
}

static Values flatten_tiles(Lane *l, MlirOperation op, int first_operand, const int *widths) {
  Values flat = {};
  for (int i = first_operand; i < mlirOperationGetNumOperands(op); i++) {
    Values pieces = regrouped(l, registers_of(l, op_operand(op, i)), widths[i - first_operand]).pieces;
    for (int j = 0; j < pieces.count; j++)
      PUSH(l->pool->arena, flat, pieces.at[j]);
  }
  return flat;
}

// Gives `tile` the next values of `flat`.
static void unflatten_tile(Lane *l, MlirValue tile, int width, MlirValue **flat) {
  Layout layout = tile_layout(tile);
  Values pieces = {*flat, digits_size(&layout.registers) / width};
  set_registers(l, tile, (Registers){pieces, width});
  *flat += pieces.count;
}

static bool lower_body(Lane *l, MlirBlock block, const int *widths) {
  MlirOperation yield = mlirBlockGetTerminator(block);
  if (!lower_block(l, block, yield))
    return false;
  build_yield(here(&l->emitter), flatten_tiles(l, yield, 0, widths));
  scope_close(&l->emitter);
  return true;
}

static void bind_results(Lane *l, MlirOperation old, MlirOperation new, const int *widths) {
  MlirValue *flat = results_of(l->pool->arena, new).at;
  for (int i = 0; i < mlirOperationGetNumResults(old); i++)
    unflatten_tile(l, op_result(old, i), widths[i], &flat);
}

static bool gives_only_tiles(MlirOperation op) {
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    if (!is_tile(type_of(op_result(op, i))))
      return op_error(op, "may carry only register tiles at the blockwise level");
  return true;
}

// LLVM would load them only once it knows that the loop runs, after the first copies. Loads end in order, so
// the wait for them would then drain the pipeline.
static void hold_resident_operands(Lane *l, MlirOperation loop) {

  FOR_EACH_OP(op, op_block(loop, 0))
    for (int i = GEMM_A; op_is_row(op, &rock_blockwise_gemm_op) && i <= GEMM_B; i++) {
      MlirValue tile = op_operand(op, i);
      MlirOperation maker = defining_op(tile);
      if (!is_tile(type_of(tile)) || !maker.ptr ||
          mlirOperationGetBlock(maker).ptr != mlirOperationGetBlock(loop).ptr)
        continue;
      Registers held = registers_of(l, tile);
      held = regrouped(
          l, held,
          (int)gcd((int64_t)held.pieces.count * held.width, GRANULE_BYTES / type_bytes(type_of(tile))));
      for (int j = 0; j < held.pieces.count; j++)
        held.pieces.at[j] = BUILD(here(&l->emitter), &rock_threadwise_hold_op,
                                  .groups = {VALUES(held.pieces.at[j])}, .type = type_of(held.pieces.at[j]));
      set_registers(l, tile, held);
    }
}

static bool lower_for(Lane *l, MlirOperation op) {
  enum { BOUNDS_AND_STEP = 3 };
  MlirBlock old_body = op_block(op, 0);
  if (!gives_only_tiles(op))
    return false;
  MlirOperation parent = mlirOperationGetParentOperation(op);
  bool is_nested = (op_is(parent, "scf.for") && !is_walk(parent)) || op_is(parent, "scf.if") ||
                   (is_walk(op) && !op_is(parent, "gpu.func"));
  if (is_nested || !expr_is(lift_expr(&l->lifter, op_operand(op, 2)), 1))
    return op_error(op, "must be outermost and go in steps of one at the blockwise level");
  int count = (int)mlirOperationGetNumResults(op), *widths = NEW(l->pool->arena, int, count);
  for (int i = 0; i < count; i++)
    widths[i] = carried_width(l, op_operand(mlirBlockGetTerminator(old_body), i));
  Values initial = flatten_tiles(l, op, BOUNDS_AND_STEP, widths), arguments = {};
  const Index *from = lift_index(&l->lifter, op_operand(op, 0)),
              *to = lift_index(&l->lifter, op_operand(op, 1));
  MlirValue first = emit_index(&l->emitter, from, l->pool->i32),
            end = emit_index(&l->emitter, to, l->pool->i32);
  if (op_is_row(parent, &rock_blockwise_roles_op)) {
    l->fill = index_add(index_add(l->earlier_trips, l->trips),
                        index_subtract(lift_index(&l->lifter, mlirBlockGetArgument(old_body, 0)), from));
    l->trips = index_add(
        l->trips, index_clamped(expr_index(index_subtract(to, from), l->pool->i32), (Range){0, INT32_MAX}));
  }
  if (!l->chip->is_reassembled && to->range.low <= from->range.high)
    hold_resident_operands(l, op);
  Builder body;
  MlirOperation loop = build_for(here(&l->emitter), first, end, initial, &body);
  scope_open(&l->emitter, body, 0);
  scope_bind(&l->emitter, variable_of_loop(op), block_argument(&body, 0));
  for (int i = 0; i < initial.count; i++)
    PUSH(l->pool->arena, arguments, block_argument(&body, i + 1));
  for (int i = 0; i < count; i++)
    unflatten_tile(l, mlirBlockGetArgument(old_body, i + 1), widths[i], &arguments.at);
  if (!lower_body(l, old_body, widths))
    return false;
  bind_results(l, op, loop, widths);
  return true;
}

// A branch updates tiles, or else passes them on, so they keep the pieces that they come in.
static bool lower_if(Lane *l, MlirOperation op) {
  if (!gives_only_tiles(op))
    return false;
  MlirOperation passed =
      op_block(op, 1).ptr ? mlirBlockGetFirstOperation(op_block(op, 1)) : (MlirOperation){};
  if (!op_is(passed, "scf.yield"))
    return op_error(op, "must have an else that only yields at the blockwise level");
  int *widths = NEW(l->pool->arena, int, mlirOperationGetNumResults(op));
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    widths[i] = registers_of(l, op_operand(passed, i)).width;
  Values unchanged = flatten_tiles(l, passed, 0, widths);
  MlirValue condition = emit_expr(&l->emitter, lift_expr(&l->lifter, op_operand(op, 0)));
  Builder then, otherwise;
  MlirOperation branch =
      build_if(here(&l->emitter), condition, types_of(l->pool->arena, unchanged), &then, &otherwise);
  build_yield(&otherwise, unchanged);
  scope_open(&l->emitter, then, USES(VARIABLE_TRIP)); // what only the branch needs stays in it
  if (!lower_body(l, op_block(op, 0), widths))
    return false;
  bind_results(l, op, branch, widths);
  return true;
}

MlirOperation meet_waves(Lane *l, int64_t copies_in_flight) {
  MlirOperation barrier = build_barrier(here(&l->emitter), copies_in_flight);
  if (l->round)
    op_set_attribute(barrier, "waves", integer_attribute(l->pool->context, 64, l->waves));
  return barrier;
}

static bool lower_barrier(Lane *l, MlirOperation op) {
  const Expr *takes_part = expr_bool(l->pool, true);
  if (op_attribute(op, "half").ptr)
    takes_part = op_integer(op, "half") ? expr_not(expr_below(l->wave, l->waves / 2))
                                        : expr_below(l->wave, l->waves / 2);
  open_guard(l, takes_part);
  MlirOperation barrier = meet_waves(l, op_integer_or(op, "copies", ANY_COPIES));
  if (op_attribute(op, "priority").ptr)
    op_set_attribute(barrier, "priority", op_attribute(op, "priority"));
  if (op_attribute(op, "global").ptr)
    make_global(barrier);
  close_guard(l, takes_part);
  return true;
}

static bool lower_as_it_is(Lane *l, MlirOperation op) {
  Builder *b = here(&l->emitter);
  mlirBlockInsertOwnedOperationBefore(b->block, b->before, mlirOperationClone(op));
  return true;
}

static bool lower_on_demand(Lane *, MlirOperation) { return true; }

// It may have been put early, to be back in time. A float that a whole trip shares is a scale.
static bool lower_read(Lane *l, MlirOperation op) {
  const Expr *read = lift_expr(&l->lifter, op_result(op, 0));
  l->loads_ahead = type_is_float(read->type);
  emit_expr(&l->emitter, read);
  l->loads_ahead = false;
  return true;
}

typedef struct {
  const char *name;
  Lowering *lower;
} LoweringRow;

static const LoweringRow lowerings[] = {
    {"rock.lds_ring", lower_ring},
    {"rock.blockwise_load_tile", lower_load_tile},
    {"rock.blockwise_store_tile", lower_store_tile},
    {"rock.blockwise_gemm", lower_tile_gemm},
    {"rock.blockwise_map", lower_tile_map},
    {"rock.blockwise_widen", lower_tile_widen},
    {"rock.blockwise_reduce", lower_tile_reduce},
    {"rock.blockwise_scan", lower_tile_scan},
    {"rock.blockwise_sort", lower_tile_sort},
    {"rock.blockwise_trade", lower_tile_trade},
    {"rock.blockwise_pool", lower_tile_pool},
    {"rock.blockwise_convert", lower_tile_convert},
    {"rock.blockwise_any", lower_tile_any},
    {"rock.blockwise_scalar", lower_tile_scalar},
    {"rock.blockwise_pick", lower_tile_pick},
    {"rock.blockwise_follow", lower_follow},
    {"rock.await_launches", lower_as_it_is},
    {"rock.barrier", lower_barrier},
    {"rock.blockwise_roles", lower_roles},
    {"rock.acquire", lower_acquire},
    {"rock.release", lower_release},
    {"rock.read", lower_read},
    {"gpu.block_id", lower_on_demand},
    {"scf.for", lower_for},
    {"scf.if", lower_if},
};

static bool lower_op(Lane *l, MlirOperation op) {
  for (const LoweringRow *row = lowerings; row < lowerings + COUNT(lowerings); row++)
    if (op_is(op, row->name))
      return row->lower(l, op);
  if (!can_lift(op))
    return op_error(op, "has no threadwise form; is the loop scheduled?");
  return true;
}

bool lower_block(Lane *l, MlirBlock block, MlirOperation last) {
  for (MlirOperation op = mlirBlockGetFirstOperation(block); !mlirOperationEqual(op, last);
       op = mlirOperationGetNextInBlock(op))
    if (!lower_op(l, op))
      return false;
  return true;
}

static void bind_position(Lane *l, MlirOperation function, Operations ops) {
  Builder *b = here(&l->emitter);
  MlirType i32 = l->pool->i32;
  int lanes = l->chip->wave_size;
  for (int i = 0; i < ops.count; i++)
    if (op_is(ops.at[i], "gpu.block_id") && op_attribute(ops.at[i], "upper_bound").ptr)
      scope_bind(&l->emitter, VARIABLE_WORKGROUP,
                 build_cast(b, "arith.index_cast",
                            build_grid_id(b, "gpu.block_id", op_integer(ops.at[i], "upper_bound")), i32));
  int threads = mlirDenseI32ArrayGetElement(op_attribute(function, "known_block_size"), 0);
  MlirValue thread = build_cast(b, "arith.index_cast", build_grid_id(b, "gpu.thread_id", threads), i32);
  MlirValue size = build_integer(b, i32, lanes);
  scope_bind(&l->emitter, VARIABLE_LANE, build_binary(b, "arith.remui", thread, size));
  MlirValue wave = build_binary(b, "arith.divui", thread, size);
  scope_bind(&l->emitter, VARIABLE_WAVE,
             BUILD(b, &rock_threadwise_uniform_op, .groups = {VALUES(wave)}, .type = i32));
}

static bool lower_function(ExprPool *pool, MlirOperation function) {
  const Chip *chip = require_chip(function);
  if (!chip)
    return false;
  MlirBlock body = op_block(function, 0);
  MlirOperation old_return = mlirBlockGetTerminator(body);
  Operations ops = ops_within(pool->arena, function), old = {};
  FOR_EACH_OP(op, body)
    PUSH(pool->arena, old, op);

  // The new body grows after the old one's return.
  Builder start = builder_before(pool->arena, function);
  Lane l = {.emitter = emitter_create(pool, builder_at_end(&start, body)),
            .lifter = lifter_create(pool),
            .pool = pool,
            .chip = chip,
            .waves = (int)ceil_div(workgroup_threads(function), chip->wave_size),
            .beside_rings = {.arena = pool->arena},
            .tiles = {.arena = pool->arena},
            .views = {.arena = pool->arena},
            .mbarriers = {.arena = pool->arena},
            .written = {.arena = pool->arena}};
  for (int i = 0; i < ops.count; i++)
    if (op_is_row(ops.at[i], &rock_write_op))
      table_put(&l.written, op_field(ops.at[i], ACCESS_BUFFER).ptr, &l);
  l.emitter.emit_leaf = emit_lane_leaf;
  l.emitter.fastmath = parse_attribute(pool->context, "#arith.fastmath<afn>");
  l.emitter.rounding = (MlirAttribute){};
  l.lane = index_variable(&pool->indices, VARIABLE_LANE, (Range){0, chip->wave_size - 1});
  l.wave = index_variable(&pool->indices, VARIABLE_WAVE, (Range){0, l.waves - 1});
  l.thread = index_add_scaled(l.lane, l.wave, chip->wave_size);
  bind_position(&l, function, ops);
  if (!allocate_lds(&l, function, ops) || !lower_block(&l, body, old_return))
    return false;
  BUILD_OP(here(&l.emitter), "gpu.return");
  for (int i = old.count - 1; i >= 0; i--)
    mlirOperationDestroy(old.at[i]);
  return true;
}

bool blockwise_to_threadwise(ExprPool *pool, MlirOperation module, const Options *) {
  Operations functions = functions_with(
      pool->arena, module, (const OpDef *[]){&rock_blockwise_map_op, &rock_lds_ring_op, nullptr});
  for (int i = 0; i < functions.count; i++)
    if (!lower_function(pool, functions.at[i]))
      return false;
  return true;
}
