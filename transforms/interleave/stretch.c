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

#include "dialect/rock.h"
#include "support/numbers.h"

enum { SAME_PRIORITY = -1, LOW_PRIORITY, HIGH_PRIORITY };
enum { SCALING_LAG = 2 }; // instructions, until the sums of one can be had without a wait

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

// The store of the latest load goes first, so that one wait serves them all.
static Preparation preparation_of_stores(const Stretch *s, Operations ops) {
  Preparation p = {.possible = {.arena = s->end.arena}};
  for (int i = ops.count - 1; i >= 0; i--)
    if (work_of(ops.at[i]) == WORK_STORE)
      prepare(s, &p, ops.at[i]);
  return p;
}

bool is_exponential(MlirOperation op) { return op_is(op, "math.exp2") || op_is(op, "math.exp"); }

static int issue_slots(MlirOperation op) {
  enum { EXPONENTIAL_SLOTS = 4 };
  if (is_exponential(op))
    return EXPONENTIAL_SLOTS;
  return takes_no_instruction(op) ? 0 : 1;
}

// The ops of an attention differ too much to be shared out by their number: an exponential issues at a
// quarter of the rate, and picking the registers of weights takes no instruction. So each is listed once for
// each of its slots.
static Operations by_issue_slots(Arena *arena, Operations ops) {
  Operations listed = {};
  for (int i = 0; i < ops.count; i++)
    for (int count = issue_slots(ops.at[i]); count > 0; count--)
      PUSH(arena, listed, ops.at[i]);
  return listed;
}

// Leaves out loads and stores, which have gaps of their own.
static Preparation preparation_for(const Stretch *s, Operations ops, const Preparation *stores) {
  Preparation p = {.possible = {.arena = s->end.arena}};
  for (int i = 0; i < ops.count; i++)
    if (work_of(ops.at[i]) == WORK_MATRIX)
      for (int operand = 0; operand < mlirOperationGetNumOperands(ops.at[i]); operand++)
        prepare(s, &p, defining_op(op_operand(ops.at[i], operand)));
    else if (work_of(ops.at[i]) != WORK_LOAD && !table_get(&stores->possible, ops.at[i].ptr))
      prepare(s, &p, ops.at[i]);
  return p;
}

// Places what is due after `done` gaps, if `ops` are spread evenly over `gaps` of them. False if nothing is.
static bool place_share(Stretch *s, Operations ops, int64_t done, int64_t gaps) {
  bool any = false;
  for (int i = 0; i < smaller(ops.count, ceil_div(larger(done, 0) * ops.count, larger(gaps, 1))); i++) {
    any |= is_waiting(s, ops.at[i]);
    place(s, ops.at[i]);
  }
  return any;
}

static bool place_all(Stretch *s, Operations ops) { return place_share(s, ops, 1, 1); }

// Of two waves on a SIMD, the older would run to the barrier first, and leave the other with nothing to fill
// its stalls. So a wave steps back shortly before the end, and they arrive together.
static int priority_after(const Pace *pace, int done, int count) {
  enum { FIRST_FREE_GAP = 3 };
  if (!pace->shares_simd || count <= pace->phase)
    return SAME_PRIORITY;
  if (done == count - pace->phase / 2)
    return LOW_PRIORITY;
  return done == FIRST_FREE_GAP ? HIGH_PRIORITY : SAME_PRIORITY;
}

// The first phase's operands, and what must come before a handoff.
static bool open_stretch(Stretch *s, Operations ops, Preparation first) {
  place_all(s, first.reads);
  build_order(&s->end);
  place_all(s, first.arithmetic);
  Operations handoffs = with_work(s->end.arena, ops, WORK_HANDOFF);
  for (int i = 0; handoffs.count && is_waiting(s, handoffs.at[0]); i++) {
    if (work_of(ops.at[i]) == WORK_HANDOFF)
      build_order(&s->end);
    place(s, ops.at[i]);
  }
  return handoffs.count;
}

// What is left of a trip's widening, once the first products have theirs, and the gaps that it must fit into.
typedef struct {
  Operations ops;
  int first_gap, gaps;
} Spread;

static Spread spread_of(const Stretch *s, Operations all, int done, int products) {
  Spread rest = {.first_gap = done};
  for (int i = 0; i < all.count; i++)
    if (is_waiting(s, all.at[i]))
      PUSH(s->end.arena, rest.ops, all.at[i]);
  rest.gaps = (products - done) * rest.ops.count / (int)larger(all.count, 1);
  return rest;
}

// What waits for a gap between two matrix instructions, and how many gaps it is spread over.
typedef struct {
  Operations loads;
  int64_t load_gaps;
  Preparation next; // of the next phase
  Preparation stores;
  int store_gaps;
  Operations widening;
  Spread spread;             // of that, once it has begun
  const Operations *scaling; // by product, or null
} Backlog;

typedef struct {
  int in_phase, phase_length; // the gap's number, from 1, and how many the phase has
  int done, all;              // the same within the stretch
} Gap;

// Whether anything went into it.
static bool fill_gap(Stretch *s, Backlog *work, Gap gap) {
  bool filled = place_share(s, work->next.reads, gap.in_phase, gap.phase_length / 2);
  filled |= place_share(s, work->loads, gap.done, work->load_gaps);
  filled |= place_share(s, work->next.arithmetic, gap.in_phase, gap.phase_length);
  bool has_begun_widening = work->widening.count && !is_waiting(s, work->widening.at[0]);
  if (gap.in_phase == gap.phase_length && !work->spread.first_gap && has_begun_widening)
    work->spread = spread_of(s, work->widening, gap.done, gap.all);
  filled |= place_share(s, work->spread.ops, gap.done - work->spread.first_gap, work->spread.gaps);
  if (work->scaling && gap.done > SCALING_LAG)
    filled |= place_all(s, work->scaling[gap.done - 1 - SCALING_LAG]);
  filled |= place_share(s, work->stores.arithmetic, gap.done - (gap.all - work->store_gaps),
                        work->store_gaps * 3 / 4);
  return filled;
}

// Each fence costs compile time, so a run of empty gaps has one at either end only.
static void place_phase(Stretch *s, Backlog *work, const Pace *pace, Operations products, int first) {
  Operations now = some_of(products, first, pace->phase);
  for (int gap = 1, fenced = 1; gap <= now.count; gap++) {
    int done = first + gap, priority = priority_after(pace, done, products.count);
    place(s, now.at[gap - 1]);
    if (done == 1)
      build_order(&s->end);
    bool filled = fill_gap(
        s, work, (Gap){.in_phase = gap, .phase_length = now.count, .done = done, .all = products.count});
    if (!filled && priority == SAME_PRIORITY && gap < now.count)
      continue;
    if (fenced < gap) {
      Builder before_product = s->end;
      before_product.before = now.at[gap - 1];
      build_order(&before_product);
    }
    MlirOperation fence = build_order(&s->end);
    if (priority != SAME_PRIORITY)
      op_set_attribute(fence, "priority", integer_attribute(s->end.context, 64, priority));
    fenced = gap + 1;
  }
}

void order_by_phases(Arena *arena, Operations ops, MlirOperation border, const Pace *pace) {
  Operations products = with_work(arena, ops, WORK_MATRIX);
  if (!products.count)
    return;
  Stretch s = begin_stretch(arena, ops, border);
  int phase = pace->phase;
  Backlog work = {.loads = with_work(arena, ops, WORK_LOAD)};
  work.load_gaps =
      smaller(products.count / 2, ceil_div((int64_t)work.loads.count * CYCLES_PER_LOAD, pace->cycles));
  work.store_gaps = (int)smaller(products.count, with_work(arena, ops, WORK_READ).count ? phase : 2 * phase);
  if (!pace->has_softmax) {
    WideningWork widening = widening_for(arena, ops, products);
    work.widening = widening.arithmetic;
    work.scaling = scaling_after(arena, ops, products, border);
    place_all(&s, widening.reads);
  }
  work.stores = preparation_of_stores(&s, ops);
  work.next = preparation_for(&s, some_of(products, 0, phase), &work.stores);
  bool has_handoff = open_stretch(&s, ops, work.next);
  for (int first = 0; first < products.count; first += phase) {
    build_waiting_order(&s.end, work.next.reads.count && (first || !has_handoff));
    bool is_last = first + phase >= products.count;
    work.next = preparation_for(&s, is_last ? ops : some_of(products, first + phase, phase), &work.stores);
    if (pace->has_softmax)
      work.next.arithmetic = by_issue_slots(arena, work.next.arithmetic);
    place_phase(&s, &work, pace, products, first);
  }
  place_all(&s, ops);
  if (has_handoff && work.next.reads.count) // they are for the next trip, which begins with no barrier
    build_waiting_order(&s.end, true);
}

static bool needs_only_placed(const Stretch *s, MlirOperation op) {
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++) {
    MlirOperation maker = defining_op(op_operand(op, i));
    if (is_waiting(s, maker) && !(takes_no_instruction(maker) && needs_only_placed(s, maker)))
      return false;
  }
  return true;
}

// A wave stalls if an instruction needs the result of one of the last few. So all that can start go first,
// then all that need those, and so on.
static void place_by_levels(Stretch *s, Operations ops) {
  for (bool any = true; any;) {
    Operations ready = {};
    for (int i = 0; i < ops.count; i++)
      if (is_waiting(s, ops.at[i]) && !takes_no_instruction(ops.at[i]) && needs_only_placed(s, ops.at[i]))
        PUSH(s->end.arena, ready, ops.at[i]);
    any = place_all(s, ready);
    if (any)
      build_order(&s->end);
  }
}

// Other waves cover this one's waits, so it need not read ahead. It only waits as seldom as it can:
//
//   r r r r g g wait | M M M M | r r r r wait | M M M M | ... | wait for the loads | stores
//
// An attention has few sums, and one must rest before its next term. So some reads of the next batch, into
// registers that have just come free, go into the middle of this one.
void order_in_batches(Arena *arena, Operations ops, MlirOperation border, const Pace *pace) {
  Operations products = with_work(arena, ops, WORK_MATRIX), loads = with_work(arena, ops, WORK_LOAD);
  Stretch s = begin_stretch(arena, ops, border);
  Preparation stores = preparation_of_stores(&s, ops);
  if (pace->has_softmax)
    place_by_levels(&s, preparation_for(&s, ops, &stores).arithmetic);
  for (int first = 0; first < products.count; first += pace->phase) {
    Operations now = some_of(products, first, pace->phase);
    Preparation batch = preparation_for(&s, now, &stores);
    place_all(&s, batch.reads);
    build_order(&s.end);
    place_all(&s, loads);
    place_all(&s, batch.arithmetic);
    build_order(&s.end);
    MlirOperation wait = build_waiting_order(&s.end, batch.reads.count);
    bool is_first = first == 0, is_last = first + now.count == products.count;
    if (pace->shares_simd && is_first != is_last) // as in priority_after
      op_set_attribute(wait, "priority",
                       integer_attribute(s.end.context, 64, is_first ? HIGH_PRIORITY : LOW_PRIORITY));
    if (pace->has_softmax && !is_last) {
      place_share(&s, now, 1, 2);
      build_order(&s.end);
      Operations next = some_of(products, first + pace->phase, pace->phase / 4);
      place_all(&s, preparation_for(&s, next, &stores).reads);
      build_order(&s.end);
    }
    place_all(&s, now);
    build_order(&s.end);
  }
  if (stores.arithmetic.count)
    op_set_attribute(build_order(&s.end), "after_loads", mlirUnitAttrGet(s.end.context));
  place_all(&s, ops);
}

void put_loads_first(Arena *arena, Operations ops, MlirOperation border, const Pace *) {
  Operations products = with_work(arena, ops, WORK_MATRIX), loads = with_work(arena, ops, WORK_LOAD);
  if (!products.count || !loads.count)
    return;
  Stretch s = begin_stretch(arena, ops, border);
  for (int i = 0; i < loads.count; i++) {
    place(&s, loads.at[i]);
    // Loads end in order, so one into registers must not come to wait for the copies of later trips.
    bool precedes_copies = i + 1 < loads.count && op_is_row(loads.at[i], &rock_threadwise_load_op) &&
                           op_is_row(loads.at[i + 1], &rock_threadwise_load_to_lds_op);
    if (precedes_copies)
      build_order(&s.end);
  }
  build_order(&s.end);
  place_all(&s, products);
  build_order(&s.end);
  place_all(&s, ops);
}
