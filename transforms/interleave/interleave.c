// Chooses how each loop is ordered: the boldest way that its registers allow.
#include "transforms/interleave/interleave.h"

#include "dialect/arch.h"
#include "dialect/rock.h"
#include "dialect/rules.h"
#include "support/numbers.h"
#include "transforms/gridwise/tiling.h"
#include "transforms/passes.h"

enum { PHASE_CYCLES = 256, BATCH_CYCLES = 256, LOAD_LATENCY = 1000 }; // in cycles of the matrix unit
enum { FRAGMENTS_PER_PHASE = 4, MIN_TRIPS_TO_DEFER = 8, MOST_SLID_PHASES = 3 };

// -1 if they are known only at run time.
static int64_t trips_of(MlirOperation loop) {
  MlirOperation first = defining_op(op_operand(loop, 0)), end = defining_op(op_operand(loop, 1));
  return op_is(first, "arith.constant") && op_is(end, "arith.constant")
             ? op_integer(end, "value") - op_integer(first, "value")
             : -1;
}

static bool has_many_trips(MlirOperation loop) {
  return trips_of(loop) < 0 || trips_of(loop) >= MIN_TRIPS_TO_DEFER;
}

static MlirOperation next_border(MlirOperation op) {
  while (work_of(op) != WORK_BORDER)
    op = mlirOperationGetNextInBlock(op);
  return op;
}

static bool feeds_only_sums(Operations products) {
  for (int i = 0; i < products.count; i++)
    for (MlirOpOperand use = mlirValueGetFirstUse(op_result(products.at[i], 0)); use.ptr;
         use = mlirOpOperandGetNextUse(use))
      if (work_of(mlirOpOperandGetOwner(use)) != WORK_MATRIX &&
          !op_is(mlirOpOperandGetOwner(use), "scf.yield"))
        return false;
  return true;
}

// The last phases need no LDS once their reads are done, so they can run beyond a barrier. The very last then
// covers the first reads of the next trip, and the others the stores into a ring's only slot.
static MlirOperation slide_last_phases(Arena *arena, MlirOperation loop, int phase, int phases) {
  Operations products = with_work(arena, ops_of(arena, op_block(loop, 0)), WORK_MATRIX);
  MlirOperation border = next_border(products.at[products.count - 1]);
  Operations tail = some_of(products, products.count - (phases * phase), phases * phase);
  if (op_is_row(border, &rock_barrier_op) && mlirOperationEqual(next_border(tail.at[0]), border) &&
      feeds_only_sums(tail)) {
    for (int i = tail.count - 1; i >= 0; i--)
      mlirOperationMoveAfter(tail.at[i], border);
    if (phases == 1)
      return loop;
  }
  tail = some_of(products, products.count - phase, phase);
  return op_is(next_border(tail.at[0]), "scf.yield") && has_many_trips(loop)
             ? defer_to_next_trip(arena, loop, tail)
             : loop;
}

static int most_slid_phases(MlirOperation loop, Operations products, int phase) {
  bool precedes_stores = op_is_row(next_border(products.at[products.count - 1]), &rock_barrier_op);
  return precedes_stores && has_many_trips(loop)
             ? (int)smaller(MOST_SLID_PHASES, products.count / (2 * phase))
             : 1;
}

static int64_t bits_of(MlirValue value) { return element_count(type_of(value)) * type_bits(type_of(value)); }

// Long enough to hide the next phase's reads, and short enough that those are few.
static int phase_length(Operations products, Operations reads, int cycles) {
  int64_t fragment = bits_of(op_operand(products.at[0], GEMM_A)),
          read = type_bits(type_of(op_operand(products.at[0], GEMM_A)));
  for (int i = 0; i < reads.count; i++)
    read += bits_of(op_result(reads.at[i], 0));
  int64_t served = round_up_to_power_of_two(FRAGMENTS_PER_PHASE * fragment * products.count / read);
  return (int)smaller(ceil_div(PHASE_CYCLES, cycles), larger(served, ceil_div(PHASE_CYCLES / 2, cycles)));
}

static void order_stretches(Arena *arena, MlirOperation loop, StretchOrder *order, const Pace *pace) {
  Operations ops = ops_of(arena, op_block(loop, 0));
  for (int first = 0, end = 0; end < ops.count; end++)
    if (work_of(ops.at[end]) == WORK_BORDER) {
      order(arena, some_of(ops, first, end - first), ops.at[end], pace);
      first = end + 1;
    }
}

static MlirOperation order_loop(Arena *arena, MlirOperation loop, const Pace *pace, int slid_phases) {
  if (slid_phases)
    loop = slide_last_phases(arena, loop, pace->phase, slid_phases);
  order_stretches(arena, loop, pace->has_no_gaps ? order_in_batches : order_by_phases, pace);
  return loop;
}

// Working ahead takes registers, and a spill costs more than any order gains. So an order is tried on a copy.
static bool fits(Arena *arena, MlirOperation loop, const Pace *pace, int slid_phases, int64_t budget) {
  MlirBlock block = mlirOperationGetBlock(loop);
  MlirOperation next = mlirOperationGetNextInBlock(loop), copy = mlirOperationClone(loop);
  mlirBlockInsertOwnedOperationAfter(block, loop, copy);
  int64_t needed = peak_registers(arena, order_loop(arena, copy, pace, slid_phases));
  Operations made = {};
  for (MlirOperation op = mlirOperationGetNextInBlock(loop); !mlirOperationEqual(op, next);
       op = mlirOperationGetNextInBlock(op))
    PUSH(arena, made, op);
  for (int i = made.count - 1; i >= 0; i--)
    mlirOperationDestroy(made.at[i]);
  return needed <= budget;
}

static bool may_pair_trips(Arena *arena, MlirOperation loop) {
  enum { MIN_TRIPS = 16 };
  return trips_of(loop) >= MIN_TRIPS && trips_of(loop) % 2 == 0 &&
         feeds_only_sums(with_work(arena, ops_of(arena, op_block(loop, 0)), WORK_MATRIX));
}

static void pair_trips(MlirOperation loop) {
  op_set_attribute(
      loop, "loop_annotation",
      parse_attribute(mlirOperationGetContext(loop), "#llvm.loop_annotation<unroll = <count = 2 : i32>>"));
}

// With two trips in one, the addresses of two slots are constants, and deferred operands change places with
// the next trip's without a copy. The register allocator needs some room for that.
static void pair_trips_over_slots(Arena *arena, MlirOperation loop, int64_t budget) {
  enum { SPARE_REGISTERS = 24 };
  Operations reads = with_work(arena, ops_of(arena, op_block(loop, 0)), WORK_READ);
  MlirOperation address = reads.count ? defining_op(op_operand(reads.at[0], 1)) : (MlirOperation){};
  bool changes_slots = address.ptr && mlirOperationGetBlock(address).ptr == op_block(loop, 0).ptr;
  if (changes_slots && may_pair_trips(arena, loop) && peak_registers(arena, loop) + SPARE_REGISTERS <= budget)
    pair_trips(loop);
}

static bool is_ordered(Arena *arena, MlirOperation loop) {
  Operations ops = ops_within(arena, loop);
  bool ordered = false;
  for (int i = 0; i < ops.count; i++)
    ordered |= op_is_row(ops.at[i], &rock_threadwise_order_op);
  return ordered;
}

// The longest batches whose operands fit. The last runs beyond the barrier, and covers the stores into a
// ring's only slot.
static MlirOperation batch_loop(Arena *arena, MlirOperation loop, Pace pace, Operations products,
                                int64_t budget) {
  pace.phase = BATCH_CYCLES / pace.cycles;
  while (pace.phase > 1 && !fits(arena, loop, &pace, 0, budget))
    pace.phase /= 2;
  bool precedes_stores = op_is_row(next_border(products.at[products.count - 1]), &rock_barrier_op);
  bool slides = precedes_stores && products.count >= 2 * pace.phase && !pace.has_softmax;
  return order_loop(arena, loop, &pace, slides ? 1 : 0);
}

// Beyond the one address that peak_registers counts for each store into LDS. An attention has two more, for
// its reads. In a GEMM, stores of whole loads share their addresses, and bytes that are transposed on their
// way pass through words of their own.
static int further_registers(Operations stores, const Pace *pace) {
  enum { WORDS_FOR_BYTES = 2 };
  if (pace->has_softmax)
    return 2 * stores.count;
  int whole = 0, of_bytes = 0;
  for (int i = 0; i < stores.count; i++) {
    MlirValue data = op_operand(stores.at[i], 0);
    bool is_whole = work_of(defining_op(data)) == WORK_LOAD;
    whole += is_whole;
    of_bytes += !is_whole && type_bits(type_of(data)) == 8;
  }
  return (WORDS_FOR_BYTES * of_bytes) - (whole * 2 / 3);
}

// A loop is bound by memory if it has more loads than its gaps can take, or too few gaps to hide one that it
// must store.
static void interleave(Arena *arena, MlirOperation loop, int64_t budget, bool shares_simd) {
  Operations ops = ops_of(arena, op_block(loop, 0)), products = with_work(arena, ops, WORK_MATRIX);
  if (!products.count || is_ordered(arena, loop))
    return;
  int cycles = gemm_instruction(arena, products.at[0])->cycles;
  Pace pace = {.phase = phase_length(products, with_work(arena, ops, WORK_READ), cycles),
               .cycles = cycles,
               .shares_simd = shares_simd && !with_work(arena, ops, WORK_HANDOFF).count,
               .has_no_gaps = chip_of(loop)->multiplies_on_vector_unit};
  for (int i = 0; i < ops.count; i++)
    pace.has_softmax |= is_exponential(ops.at[i]);
  Operations loads = with_work(arena, ops, WORK_LOAD);
  bool unpacks = hold_loaded_values(arena, loads);
  int busy = products.count * cycles;
  int waves_on_simd = shares_simd ? 2 : 1;
  bool is_short = busy * waves_on_simd < LOAD_LATENCY;
  if (pace.has_no_gaps) {
    int64_t room = budget - further_registers(with_work(arena, ops, WORK_STORE), &pace);
    loop = batch_loop(arena, loop, pace, products, room);
    if (is_short)
      advance_loads(arena, loop);
    else if (may_pair_trips(arena, loop) && peak_registers(arena, loop) <= room)
      pair_trips(loop); // which halves the work of counting them
    return;
  }
  bool has_gaps = products.count >= 2 * pace.phase && busy >= loads.count * CYCLES_PER_LOAD &&
                  !(is_short && with_work(arena, ops, WORK_STORE).count);
  for (int slid = most_slid_phases(loop, products, pace.phase); has_gaps && slid >= 0; slid--)
    if (fits(arena, loop, &pace, slid, budget)) {
      pair_trips_over_slots(arena, order_loop(arena, loop, &pace, slid), budget);
      return;
    }
  if (unpacks)
    order_stretches(arena, loop, put_loads_first, &pace);
  if (is_short)
    advance_loads(arena, loop);
}

// One that holds a serial reduction spends its time there.
static Operations loops_of_products(Arena *arena, MlirOperation function) {
  Operations ops = ops_within(arena, function), loops = {};
  for (int i = 0; i < ops.count; i++) {
    Operations body = op_is(ops.at[i], "scf.for") ? ops_of(arena, op_block(ops.at[i], 0)) : (Operations){};
    bool is_innermost = true;
    for (int j = 0; j < body.count; j++)
      is_innermost &= !op_is(body.at[j], "scf.for");
    if (is_innermost && with_work(arena, body, WORK_MATRIX).count)
      PUSH(arena, loops, ops.at[i]);
  }
  return loops;
}

bool interleave_loops(ExprPool *pool, MlirOperation module, const Options *) {
  Operations functions =
      functions_with(pool->arena, module,
                     (const OpDef *[]){&rock_threadwise_mma_op, &rock_threadwise_group_mma_op, nullptr});
  for (int i = 0; i < functions.count; i++) {
    const Chip *chip = chip_of(functions.at[i]);
    int64_t waves = ceil_div(workgroup_threads(functions.at[i]), chip->wave_size),
            budget = smaller(MAX_VECTOR_REGISTERS, wave_register_budget(chip, waves));
    Operations ops = ops_within(pool->arena, functions.at[i]), loops = {};
    for (int j = 0; j < ops.count; j++)
      if (op_is(ops.at[j], "scf.for"))
        PUSH(pool->arena, loops, ops.at[j]);
    for (int j = 0; j < loops.count; j++)
      load_ahead_where_marked(pool->arena, loops.at[j]);
    loops = chip->is_reassembled ? (Operations){} : loops_of_products(pool->arena, functions.at[i]);
    for (int j = 0; j < loops.count; j++)
      interleave(pool->arena, loops.at[j], budget, waves > chip->simds);
  }
  return true;
}
