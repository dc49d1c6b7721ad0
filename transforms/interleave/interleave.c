// A loop's matrix instructions keep their order, and are cut into phases. Everything else goes into the gaps
// between them, a phase before it is needed:
//
//   barrier | M r M r M r M g M M ... | wait | M r M r M g M M ... | wait | ...
//
//   r: a read for the next phase      g: a load for a later trip
//
// So there is one wait for a phase, and it finds its reads done. In attention, the exponentials of later keys
// fill the gaps of the product with earlier ones in the same way.
#include "transforms/interleave/interleave.h"

#include "dialect/arch.h"
#include "dialect/rock.h"
#include "dialect/rules.h"
#include "support/numbers.h"
#include "transforms/gridwise/tiling.h"
#include "transforms/passes.h"

// PHASE_CYCLES and CYCLES_PER_LOAD are the matrix unit's.
enum { PHASE_CYCLES = 256, FRAGMENTS_PER_PHASE = 4, CYCLES_PER_LOAD = 64, MIN_TRIPS_TO_DEFER = 8 };

Work work_of(MlirOperation op) {
  if (op_is_row(op, &rock_threadwise_mma_op))
    return WORK_MATRIX;
  if (op_is_row(op, &rock_lds_transpose_load_op) || op_is(op, "vector.load") || op_is(op, "memref.load"))
    return WORK_READ;
  if (op_is_row(op, &rock_threadwise_load_op) || op_is_row(op, &rock_threadwise_load_to_lds_op))
    return WORK_LOAD;
  if (op_is(op, "vector.store") || op_is(op, "memref.store"))
    return WORK_STORE;
  if (op_is_row(op, &rock_barrier_op) && op_integer_or(op, "priority", 0))
    return WORK_TURN;
  bool is_border = op_is_row(op, &rock_barrier_op) || op_is_row(op, &rock_threadwise_store_op) ||
                   mlirOperationGetNumRegions(op) || op_is(op, "scf.yield");
  return is_border ? WORK_BORDER : WORK_OTHER;
}

static Operations with_work(Arena *arena, Operations ops, Work work) {
  Operations found = {};
  for (int i = 0; i < ops.count; i++)
    if (work_of(ops.at[i]) == work)
      PUSH(arena, found, ops.at[i]);
  return found;
}

// The ops between two borders. They are placed one by one, by moving them to the end.
typedef struct {
  Builder end;
  Table waiting; // those that are not yet placed
} Stretch;

static Stretch begin_stretch(Arena *arena, Operations ops, MlirOperation border) {
  Stretch s = {builder_before(arena, border), {.arena = arena}};
  for (int i = 0; i < ops.count; i++)
    table_put(&s.waiting, ops.at[i].ptr, ops.at[i].ptr);
  return s;
}

static bool is_waiting(const Stretch *s, MlirOperation op) {
  return op.ptr && table_get(&s->waiting, op.ptr);
}

static void place(Stretch *s, MlirOperation op) {
  if (!is_waiting(s, op))
    return;
  table_put(&s->waiting, op.ptr, nullptr);
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
    place(s, defining_op(op_operand(op, i)));
  mlirOperationMoveBefore(op, s->end.before);
}

// What can be done ahead of some matrix instructions.
typedef struct {
  Operations reads, arithmetic;
  Table possible; // by op: itself, or the table if it must wait for a matrix instruction or for its reads
} Preparation;

static bool prepare(const Stretch *s, Preparation *p, MlirOperation op) {
  if (!is_waiting(s, op))
    return true;
  if (table_get(&p->possible, op.ptr))
    return table_get(&p->possible, op.ptr) == op.ptr;
  Work work = work_of(op);
  bool possible = work != WORK_MATRIX;
  for (int i = 0; work != WORK_MATRIX && work != WORK_READ && i < mlirOperationGetNumOperands(op); i++)
    possible &= prepare(s, p, defining_op(op_operand(op, i)));
  if (work == WORK_READ)
    PUSH(s->end.arena, p->reads, op);
  else if (possible)
    PUSH(s->end.arena, p->arithmetic, op);
  possible &= work != WORK_READ;
  table_put(&p->possible, op.ptr, possible ? op.ptr : p);
  return possible;
}

static Preparation preparation_for(const Stretch *s, Operations ops) {
  Preparation p = {.possible = {.arena = s->end.arena}};
  // The store of the latest load goes first, so that one wait serves them all.
  for (int i = ops.count - 1; i >= 0; i--)
    if (work_of(ops.at[i]) == WORK_STORE)
      prepare(s, &p, ops.at[i]);
  for (int i = 0; i < ops.count; i++)
    if (work_of(ops.at[i]) == WORK_MATRIX)
      for (int operand = GEMM_A; operand <= GEMM_ACCUMULATOR; operand++)
        prepare(s, &p, defining_op(op_operand(ops.at[i], operand)));
    else if (work_of(ops.at[i]) != WORK_LOAD)
      prepare(s, &p, ops.at[i]);
  return p;
}

// Places what is due after `done` gaps, if `ops` are spread evenly over `gaps` of them.
static void place_share(Stretch *s, Operations ops, int64_t done, int64_t gaps) {
  for (int i = 0; i < smaller(ops.count, ceil_div(done * ops.count, larger(gaps, 1))); i++)
    place(s, ops.at[i]);
}

static void keep_order(Stretch *s, bool after_reads) {
  BUILD_OP(&s->end, &rock_threadwise_order_op,
           .attributes = {{"after_reads", flag_attribute(s->end.context, after_reads)}});
}

static Operations slice(Operations ops, int first, int count) {
  return (Operations){ops.at + first, (int)smaller(count, ops.count - first)};
}

static void order_stretch(Arena *arena, Operations ops, MlirOperation border, int phase, int cycles) {
  Operations products = with_work(arena, ops, WORK_MATRIX), loads = with_work(arena, ops, WORK_LOAD);
  if (!products.count)
    return;
  Stretch s = begin_stretch(arena, ops, border);
  int64_t load_gaps = smaller(products.count / 2, ceil_div((int64_t)loads.count * CYCLES_PER_LOAD, cycles));
  Preparation next = preparation_for(&s, slice(products, 0, phase));
  place_share(&s, next.reads, 1, 1);
  keep_order(&s, false);
  place_share(&s, next.arithmetic, 1, 1);
  Operations turns = with_work(arena, ops, WORK_TURN);
  for (int i = 0; turns.count && is_waiting(&s, turns.at[0]); i++) {
    if (work_of(ops.at[i]) == WORK_TURN)
      keep_order(&s, false);
    place(&s, ops.at[i]);
  }
  for (int first = 0; first < products.count; first += phase) {
    Operations now = slice(products, first, phase);
    keep_order(&s, next.reads.count && (first || !turns.count));
    next = preparation_for(&s, first + phase < products.count ? slice(products, first + phase, phase) : ops);
    for (int gap = 1; gap <= now.count; gap++) {
      place(&s, now.at[gap - 1]);
      if (first + gap == 1)
        keep_order(&s, false);
      place_share(&s, next.reads, gap, now.count / 2);
      place_share(&s, loads, first + gap, load_gaps);
      place_share(&s, next.arithmetic, gap, now.count);
      keep_order(&s, false);
    }
  }

  place_share(&s, ops, 1, 1);
  if (turns.count && next.reads.count) // they are for the next trip, which begins with no barrier
    keep_order(&s, true);
}

// All loads start at once, and the products run while they are on their way.
static void put_loads_first(Arena *arena, Operations ops, MlirOperation border) {
  Operations products = with_work(arena, ops, WORK_MATRIX), loads = with_work(arena, ops, WORK_LOAD);
  if (!products.count || !loads.count)
    return;
  Stretch s = begin_stretch(arena, ops, border);
  place_share(&s, loads, 1, 1);
  keep_order(&s, false);
  place_share(&s, products, 1, 1);
  keep_order(&s, false);
  place_share(&s, ops, 1, 1);
}

Operations ops_of(Arena *arena, MlirBlock block) {
  Operations ops = {};
  FOR_EACH_OP(op, block)
    PUSH(arena, ops, op);
  return ops;
}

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

// The last phases need no LDS once their reads are done, so they can run beyond a barrier. One then covers
// the stores into a ring's only slot, and one the first reads of the next trip.
static MlirOperation slide_last_phases(Arena *arena, MlirOperation loop, Operations products, int phase) {
  MlirOperation border = next_border(products.at[products.count - 1]);
  int count = has_many_trips(loop) && products.count >= 4 * phase ? 2 * phase : phase;
  Operations tail = slice(products, products.count - count, count);
  if (op_is_row(border, &rock_barrier_op) && mlirOperationEqual(next_border(tail.at[0]), border) &&
      feeds_only_sums(tail)) {
    for (int i = tail.count - 1; i >= 0; i--)
      mlirOperationMoveAfter(tail.at[i], border);
    if (count == phase)
      return loop;
  }
  tail = slice(products, products.count - phase, phase);
  return op_is(next_border(tail.at[0]), "scf.yield") && has_many_trips(loop)
             ? defer_to_next_trip(arena, loop, tail)
             : loop;
}

// Long enough to hide the next phase's reads, and short enough that those are few.
static int phase_length(Operations products, Operations reads, int cycles) {
  int64_t read = 1, fragment = element_count(type_of(op_operand(products.at[0], GEMM_A)));
  for (int i = 0; i < reads.count; i++)
    read += element_count(type_of(op_result(reads.at[i], 0)));
  int64_t served = round_up_to_power_of_two(FRAGMENTS_PER_PHASE * fragment * products.count / read);
  return (int)smaller(ceil_div(PHASE_CYCLES, cycles), larger(served, ceil_div(PHASE_CYCLES / 2, cycles)));
}

// With no phase, the loads go first.
static MlirOperation order_loop(Arena *arena, MlirOperation loop, int phase, int cycles, bool slides) {
  if (slides)
    loop = slide_last_phases(arena, loop, with_work(arena, ops_of(arena, op_block(loop, 0)), WORK_MATRIX),
                             phase);
  Operations ops = ops_of(arena, op_block(loop, 0));
  for (int first = 0, end = 0; end < ops.count; end++)
    if (work_of(ops.at[end]) == WORK_BORDER) {
      if (phase)
        order_stretch(arena, slice(ops, first, end - first), ops.at[end], phase, cycles);
      else
        put_loads_first(arena, slice(ops, first, end - first), ops.at[end]);
      first = end + 1;
    }
  return loop;
}

// Working ahead takes registers, and a spill costs more than any order gains. So an order is tried on a copy.
static bool fits(Arena *arena, MlirOperation loop, int phase, int cycles, bool slides, int64_t budget) {
  MlirBlock block = mlirOperationGetBlock(loop);
  MlirOperation next = mlirOperationGetNextInBlock(loop), copy = mlirOperationClone(loop);
  mlirBlockInsertOwnedOperationAfter(block, loop, copy);
  int64_t needed = peak_registers(arena, order_loop(arena, copy, phase, cycles, slides));
  Operations made = {};
  for (MlirOperation op = mlirOperationGetNextInBlock(loop); !mlirOperationEqual(op, next);
       op = mlirOperationGetNextInBlock(op))
    PUSH(arena, made, op);
  for (int i = made.count - 1; i >= 0; i--)
    mlirOperationDestroy(made.at[i]);
  return needed <= budget;
}

// With two trips in one, the addresses of two slots are constants, and deferred operands change places with
// the next trip's without a copy. The register allocator needs some room for that.
static void pair_trips(Arena *arena, MlirOperation loop, int64_t budget) {
  enum { MIN_TRIPS = 16, SPARE_REGISTERS = 24 };
  if (trips_of(loop) >= MIN_TRIPS && trips_of(loop) % 2 == 0 &&
      peak_registers(arena, loop) + SPARE_REGISTERS <= budget &&
      feeds_only_sums(with_work(arena, ops_of(arena, op_block(loop, 0)), WORK_MATRIX)))
    op_set_attribute(
        loop, "loop_annotation",
        parse_attribute(mlirOperationGetContext(loop), "#llvm.loop_annotation<unroll = <count = 2 : i32>>"));
}

// A loop with more loads than its gaps can take is bound by memory, and is best off starting them all at
// once.
static void interleave(Arena *arena, MlirOperation loop, int64_t budget) {
  Operations ops = ops_of(arena, op_block(loop, 0)), products = with_work(arena, ops, WORK_MATRIX);
  for (int i = 0; i < ops.count; i++)
    if (op_is_row(ops.at[i], &rock_threadwise_order_op))
      return;
  if (!products.count)
    return;
  int cycles = gemm_instruction(arena, products.at[0])->cycles,
      phase = phase_length(products, with_work(arena, ops, WORK_READ), cycles);
  Operations loads = with_work(arena, ops, WORK_LOAD);
  bool unpacks = hold_loaded_values(arena, loads),
       has_gaps = products.count >= 2 * phase && products.count * cycles >= loads.count * CYCLES_PER_LOAD;
  for (int slides = 1; has_gaps && slides >= 0; slides--)
    if (fits(arena, loop, phase, cycles, slides, budget)) {
      pair_trips(arena, order_loop(arena, loop, phase, cycles, slides), budget);
      return;
    }
  if (unpacks)
    order_loop(arena, loop, 0, cycles, false);
}

bool interleave_loops(ExprPool *pool, MlirOperation module, const Options *) {
  Operations functions =
      functions_with(pool->arena, module, (const OpDef *[]){&rock_threadwise_mma_op, nullptr});
  for (int i = 0; i < functions.count; i++) {
    const Chip *chip = chip_of(functions.at[i]);
    int64_t budget =
        smaller(MAX_VECTOR_REGISTERS,
                wave_register_budget(chip, ceil_div(workgroup_threads(functions.at[i]), chip->wave_size)));
    FOR_EACH_OP(op, op_block(functions.at[i], 0))
      if (op_is(op, "scf.for") && !chip->is_reassembled)
        interleave(pool->arena, op, budget);
  }
  return true;
}
