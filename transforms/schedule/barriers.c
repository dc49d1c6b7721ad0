// The plain style: every wave both loads and computes, in a software pipeline.
//
//   fill(first)                           A fill runs as many trips ahead as its ring has spare slots, and
//   for trip:                             at least one. One barrier a trip both publishes this trip's tiles
//     barrier, once fill(trip) is in      and frees the last trip's slots. A fill through registers fetches
//     fill(trip + 1)                      where a direct one would start, and stores after the products. A
//     products of trip                    ring of one slot is written only then, after a second barrier.
#include "transforms/schedule/schedule.h"

#include "dialect/arch.h"
#include "dialect/rock.h"
#include "support/numbers.h"
#include "transforms/graph.h"

enum { MIN_SLOTS_FOR_PING_PONG = 3 };

typedef struct {
  TileLoad load;
  MlirValue fetched;
  bool never_comes;
} Fill;

typedef LIST(Fill) Fills;

typedef struct {
  Lifter lifter;
  Emitter emitter;
  int threads;
  const Chip *chip;
  Values primed; // the early rings, once their first fills have started
  bool counts_are_off;
} Scheduler;

// Whether a condition, such as that a key is in the cache, fails for all of the tile in every trip from `end`
// on.
static bool fails_from(const Expr *condition, const Index *end) {
  const Index *all = condition->index;
  if (condition->opcode != EXPR_NONNEGATIVE)
    return false;
  const Index *step = index_part(all, USES(VARIABLE_TRIP)), *within = index_part(all, USES(AXIS_COUNT) - 1);
  if (step->count != 1 || step->summands[0].term->kind != TERM_VARIABLE || step->summands[0].stride > 0)
    return false;
  const Index *most = index_plus(index_subtract(index_subtract(all, step), within), within->range.high);
  return index_subtract(end, index_div(most, -step->summands[0].stride))->range.low > 0;
}

// The same fill for another trip. Past the loop's end it loads nothing.
static Fill fill_for_trip(Fill fill, const Index *trip, const Index *end) {
  const Expr *exists = expr_nonnegative(index_plus(index_subtract(end, trip), -1)),
             *element = fill.load.element;
  Rewrite rewrite = {
      .variables = {[VARIABLE_TRIP] = trip}, .guard = exists, .done = {.arena = element->pool->arena}};
  Exprs reads = expr_find_all(element, EXPR_READ);
  for (int i = 0; i < reads.count; i++)
    if (reads.at[i] != element &&
        !(reads.at[i]->uses & USES(VARIABLE_TRIP))) // so that it can stay before the loop
      table_put(&rewrite.done, reads.at[i], reads.at[i]);
  fill.load.element = rewrite_expr(&rewrite, element);
  if (fill.load.element->opcode == EXPR_READ && element->opcode == EXPR_READ) {
    Exprs own = expr_conjuncts(element->operands[0]);
    bool ends_by_itself = false;
    for (int i = 0; i < own.count; i++)
      ends_by_itself |= fails_from(own.at[i], end);
    const Expr *guard = rewrite_expr(&rewrite, element->operands[0]);
    fill.load.element = expr_read(fill.load.element->value, fill.load.element->index,
                                  ends_by_itself ? guard : expr_and(guard, exists));
  }
  fill.load.trip = rewrite_index(&rewrite, fill.load.trip);
  fill.never_comes = expr_is(exists, 0);
  return fill;
}

static void fetch(Scheduler *s, Fill *fill) {
  const Expr *element = element_overhanging(
      fill->load.element, &(Layout){.registers = fill->load.ring.lds.offsets}, &fill->load.staged);
  fill->fetched = op_result(
      build_tile_map(&s->emitter, &fill->load.staged, (Values){}, (Region){.yields = {&element, 1}}), 0);
}

static void write_slot(Scheduler *s, const Fill *fill) {
  const TileLoad *load = &fill->load;
  if (!load->direct_bytes)
    build_store_tile(&s->emitter, fill->fetched, load->ring.value, load->trip, load->sibling);
  else if (!fill->never_comes)
    build_load_tile(&s->emitter, load);
}

static void start_fills(Scheduler *s, Fills fills, bool slots_are_free) {
  for (Fill *fill = fills.at; fill < fills.at + fills.count; fill++)
    if (!fill->load.direct_bytes)
      fetch(s, fill);
    else if (slots_are_free)
      write_slot(s, fill);
}

static void finish_fills(Scheduler *s, Fills fills, bool slots_were_free) {
  for (const Fill *fill = fills.at; fill < fills.at + fills.count; fill++)
    if (!fill->load.direct_bytes || !slots_were_free)
      write_slot(s, fill);
}

static Fills fills_for_trip(Arena *arena, Fills fills, const Index *trip, const Index *end) {
  Fills moved = {};
  for (int i = 0; i < fills.count; i++)
    PUSH(arena, moved, fill_for_trip(fills.at[i], trip, end));
  return moved;
}

// The direct copies that every wave issues for one trip, or ANY_COPIES if no fill is direct.
static int64_t copies_per_trip(const Scheduler *s, Fills fills) {
  int64_t copies = ANY_COPIES;
  for (const Fill *fill = fills.at; fill < fills.at + fills.count; fill++)
    if (fill->load.direct_bytes)
      copies =
          larger(copies, 0) + (fill->load.element->opcode == EXPR_READ
                                   ? lds_bytes(&fill->load.ring.lds) / (s->threads * fill->load.direct_bytes)
                                   : 0);
  return copies;
}

// The work between the release of one slot and the acquiring of the next, such as a softmax.
typedef struct {
  MlirOperation release, acquire;
} Interlude;

// Null ops unless the waves can play ping-pong: two on each SIMD, with a slot to spare, and no fill through
// registers.
static Interlude interlude_of(const Scheduler *s, MlirBlock body, Fills fills, int slots) {
  bool can_play = slots >= MIN_SLOTS_FOR_PING_PONG && !s->chip->is_reassembled &&
                  s->threads == 2 * s->chip->simds * s->chip->wave_size;
  for (int i = 0; i < fills.count; i++)
    can_play &= fills.at[i].load.direct_bytes > 0;
  MlirOperation release = {};
  FOR_EACH_OP(op, body)
    if (op_is_row(op, &rock_release_op) && !release.ptr)
      release = op;
    else if (op_is_row(op, &rock_acquire_op) && release.ptr && can_play)
      return (Interlude){release, op};
  return (Interlude){};
}

static void barrier_with(Builder *b, int64_t copies_in_flight, const char *name, int value) {
  op_set_attribute(build_barrier(b, copies_in_flight), name, integer_attribute(b->context, 64, value));
}

// Half the waves run one barrier behind the others. On each SIMD, one wave is then in its interlude while the
// other multiplies:
//
//   half 0   products | interlude | products  | interlude | ...
//   half 1            | products  | interlude | products  | ...
//
// A wave waits for its copies one barrier before it needs them, which is when the half ahead of it does.
static void ping_pong(Scheduler *s, MlirOperation loop, Interlude interlude, Fills next, int ahead) {
  Arena *arena = s->lifter.pool->arena;
  int64_t copies = copies_per_trip(s, next);
  build_barrier(here(&s->emitter), copies * (ahead - 1));
  barrier_with(here(&s->emitter), ANY_COPIES, "half", 1);
  scope_open(&s->emitter, builder_before(arena, interlude.release), 0);
  scope_bind(&s->emitter, VARIABLE_TRIP, mlirBlockGetArgument(op_block(loop, 0), 0));
  barrier_with(here(&s->emitter), copies * (ahead - 2), "priority", 0);
  here(&s->emitter)->before = interlude.acquire;
  barrier_with(here(&s->emitter), ANY_COPIES, "priority", 1);
  start_fills(s, next, true);
  scope_close(&s->emitter);
  Builder after = builder_before(arena, mlirOperationGetNextInBlock(loop));
  barrier_with(&after, ANY_COPIES, "half", 0);
}

// A loop and its fills.
typedef struct {
  Fills fills;
  const Index *first, *end;
  int slots, ahead;
} Pipeline;

static Pipeline pipeline_of(Scheduler *s, MlirOperation loop) {
  Pipeline p = {.slots = INT32_MAX};
  FOR_EACH_OP(op, op_block(loop, 0))
    if (op_is_row(op, &rock_blockwise_load_tile_op)) {
      Fill fill = {.load = lift_load_tile(&s->lifter, op)};
      PUSH(s->lifter.pool->arena, p.fills, fill);
      p.slots = (int)smaller(p.slots, fill.load.ring.slots);
    }
  if (!p.fills.count)
    return p;
  p.first = lift_index(&s->lifter, op_operand(loop, 0));
  p.end = lift_index(&s->lifter, op_operand(loop, 1));
  p.ahead = (int)larger(p.slots - 1, 1);
  return p;
}

// Starts the trips that come before the loop's first fill. False if some take fewer copies than the loop's
// do, as a tile of nothing but zeros does.
static bool prime(Scheduler *s, const Pipeline *p, Fills fills) {
  bool is_even = true;
  for (int trip = 0; trip < p->ahead; trip++) {
    Fills moved = fills_for_trip(s->lifter.pool->arena, fills, index_plus(p->first, trip), p->end);
    start_fills(s, moved, true);
    finish_fills(s, moved, true);
    is_even &= trip == 0 || copies_per_trip(s, moved) >= copies_per_trip(s, fills);
  }
  return is_even;
}

// Primes a ring where it is declared, if the bounds of its loop are known there.
static void prime_early(Scheduler *s, MlirOperation declaration) {
  for (MlirOperation loop = declaration; loop.ptr; loop = mlirOperationGetNextInBlock(loop)) {
    Pipeline p = op_is(loop, "scf.for") ? pipeline_of(s, loop) : (Pipeline){};
    Fills own = {};
    for (int i = 0; i < p.fills.count; i++)
      if (mlirValueEqual(p.fills.at[i].load.ring.value, op_result(declaration, 0)))
        PUSH(s->lifter.pool->arena, own, p.fills.at[i]);
    if (!own.count || p.first->count || p.end->count)
      continue;
    s->counts_are_off |= !prime(s, &p, own);
    PUSH(s->lifter.pool->arena, s->primed, op_result(declaration, 0));
    return;
  }
}

static void pipeline_loop(Scheduler *s, MlirOperation loop) {
  Arena *arena = s->lifter.pool->arena;
  MlirBlock body = op_block(loop, 0);
  Pipeline p = pipeline_of(s, loop);
  if (!p.fills.count)
    return;
  Fills fills = p.fills, late = {};
  for (int i = 0; i < fills.count; i++)
    if (!holds_value(s->primed, fills.at[i].load.ring.value))
      PUSH(arena, late, fills.at[i]);
  const Index *first = p.first, *end = p.end, *trip = lift_index(&s->lifter, mlirBlockGetArgument(body, 0));
  int slots = p.slots, ahead = p.ahead;
  // The loop counts on its copies having started trip by trip, and on all trips having as many.
  bool is_in_order = !s->primed.count || (s->primed.count == 1 && !late.count);
  if (!prime(s, &p, late) || s->counts_are_off || !is_in_order)
    build_barrier(here(&s->emitter), 0);

  bool repeats = end->range.high - first->range.low > 1;
  Fills next = repeats ? fills_for_trip(arena, fills, index_plus(trip, ahead), end) : (Fills){};
  Interlude interlude = interlude_of(s, body, fills, slots);
  if (interlude.acquire.ptr && repeats) {
    ping_pong(s, loop, interlude, next, ahead);
    return;
  }
  int64_t copies = copies_per_trip(s, repeats ? next : fills);
  scope_open(&s->emitter, builder_before(arena, mlirBlockGetFirstOperation(body)), 0);
  scope_bind(&s->emitter, VARIABLE_TRIP, mlirBlockGetArgument(body, 0));
  int64_t in_flight = repeats ? copies * (ahead - 1) : 0;
  build_barrier(here(&s->emitter), copies == ANY_COPIES ? ANY_COPIES : in_flight);
  start_fills(s, next, slots > 1);
  here(&s->emitter)->before = mlirBlockGetTerminator(body);
  if (slots == 1 && repeats)
    build_barrier(here(&s->emitter), ANY_COPIES);
  finish_fills(s, next, slots > 1);
  scope_close(&s->emitter);
}

// What the function has computed so far need not be emitted again.
static void adopt(Scheduler *s, MlirValue value) {
  const Expr *x = lift_expr(&s->lifter, value);
  remember_value(s->emitter.scope, x, value);
  if (op_is_row(defining_op(value), &rock_as_index_op) && x->opcode == EXPR_INDEX)
    remember_value(s->emitter.scope, x->index->summands[0].term, value);
}

static bool is_on_plain_ring(MlirOperation op, const OpDef *def) {
  return op_is_row(op, def) && !ring_of(op_operand(op, 0)).has_mbarriers;
}

static bool takes_more_tiles(MlirBlock body) {
  return op_is_row(mlirBlockGetParentOperation(body), &rock_blockwise_roles_op);
}

static void schedule_block(Scheduler *s, MlirBlock body) {
  FOR_EACH_OP(op, body) {
    here(&s->emitter)->before = op;
    if (op_is(op, "gpu.block_id")) {
      scope_bind(&s->emitter, VARIABLE_WORKGROUP, op_result(op, 0));
    } else if (can_lift(op)) {
      adopt(s, op_result(op, 0));
    } else if (op_is_row(op, &rock_lds_ring_op) && ring_of(op_result(op, 0)).is_early) {
      here(&s->emitter)->before = mlirOperationGetNextInBlock(op);
      prime_early(s, op);
    } else if (is_walk(op)) {
      MlirBlock inner = op_block(op, 0);
      scope_open(&s->emitter, builder_before(s->lifter.pool->arena, mlirBlockGetFirstOperation(inner)), 0);
      scope_bind(&s->emitter, VARIABLE_TILE, mlirBlockGetArgument(inner, 0));
      s->primed = (Values){};
      schedule_block(s, inner);
      scope_close(&s->emitter);
    } else if (op_is(op, "scf.for")) {
      pipeline_loop(s, op);
    } else if (op_is_row(op, &rock_blockwise_load_tile_op)) {
      Fill once = {.load = lift_load_tile(&s->lifter, op)};
      start_fills(s, (Fills){&once, 1}, true);
      finish_fills(s, (Fills){&once, 1}, true);
    } else if (is_on_plain_ring(op, &rock_acquire_op)) {
      build_barrier(here(&s->emitter), 0);
    } else if (takes_more_tiles(body) && is_on_plain_ring(op, &rock_release_op)) {
      build_barrier(here(&s->emitter), ANY_COPIES);
    }
  }
}

void schedule_with_barriers(ExprPool *pool, MlirOperation function, MlirBlock body) {
  Scheduler s = {.lifter = lifter_create(pool),
                 .emitter =
                     emitter_create(pool, builder_before(pool->arena, mlirBlockGetFirstOperation(body))),
                 .threads = workgroup_threads(function),
                 .chip = chip_of(function)};
  if (takes_more_tiles(body))
    scope_bind(&s.emitter, VARIABLE_WORKGROUP, mlirBlockGetArgument(body, 0));
  Operations original = ops_within(pool->arena, function), spent = {};
  for (int i = 0; i < original.count; i++)
    if (is_on_plain_ring(original.at[i], &rock_blockwise_load_tile_op) ||
        is_on_plain_ring(original.at[i], &rock_release_op))
      PUSH(pool->arena, spent, original.at[i]);
  schedule_block(&s, body);
  for (int i = 0; i < spent.count; i++)
    mlirOperationDestroy(spent.at[i]);
  erase_unused_scalars(function);
}
