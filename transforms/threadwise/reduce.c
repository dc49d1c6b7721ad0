// A reduction goes in three steps. Each covers the digits that the input has and the result lacks. For a row
// of 1,024 elements, of which each of 4 waves of 64 lanes holds 4 in a lane:
//
//   within a lane      3 additions
//   between lanes      6 rounds, in which a lane trades with the one whose number differs in one bit
//   between waves      each stores its sum in LDS, and after a barrier all add up the 4
//
// Every thread adds the same numbers in the same order, so all end with the same bits.
#include "transforms/threadwise/lane.h"

#include "dialect/blockwise.h"
#include "dialect/rock.h"
#include "support/numbers.h"

enum { MAX_SCRATCH_BYTES = 32 * 1024 };

static MlirValue combine(Lane *l, Opcode combiner, MlirValue x, MlirValue y) {
  const Expr *left = expr_value(l->pool, x, USES(VARIABLE_LOCAL));
  return emit_expr(&l->emitter, expr_binary(combiner, left, expr_value(l->pool, y, USES(VARIABLE_LOCAL))));
}

static bool moves(const Digits *digits, int number) {
  Point point = digits_point(digits, number);
  bool moved = false;
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    moved |= point.at[axis] != 0;
  return moved;
}

// Each level combines neighbours: two of a sum, and three of a maximum, which is one instruction.
static MlirValue reduce_as_tree(Lane *l, Opcode combiner, Values terms) {
  int arity = combiner == EXPR_ADD ? 2 : 3;
  while (terms.count > 1) {
    int groups = (int)larger(terms.count / arity, 1), grouped = (int)smaller(groups * arity, terms.count);
    Values next = {};
    for (int i = 0; i < terms.count; i++)
      if (i < grouped && i % arity)
        next.at[next.count - 1] = combine(l, combiner, next.at[next.count - 1], terms.at[i]);
      else
        PUSH(l->pool->arena, next, terms.at[i]);
    terms = next;
  }
  return terms.at[0];
}

static Values reduce_as_trees(Lane *l, Opcode combiner, MlirValue tile, const Layout *to) {
  Layout from = tile_layout(tile);
  Registers inputs = regrouped(l, registers_of(l, tile), 1);
  int count = digits_size(&to->registers);
  Values *terms = NEW(l->pool->arena, Values, count), results = {};
  for (int reg = 0; reg < inputs.pieces.count; reg++) {
    Values *own = &terms[digits_number(&to->registers, digits_point(&from.registers, reg))];
    PUSH(l->pool->arena, *own, inputs.pieces.at[reg]);
  }
  for (int i = 0; i < count; i++)
    PUSH(l->pool->arena, results, reduce_as_tree(l, combiner, terms[i]));
  return results;
}

static Values reduce_as_chains(Lane *l, Opcode combiner, MlirValue tile, const Layout *to) {
  enum { CHAINS = 2, MIN_TERMS_FOR_CHAINS = 16 };
  Layout from = tile_layout(tile);
  Registers inputs = regrouped(l, registers_of(l, tile), 1);
  int count = digits_size(&to->registers),
      chains = combiner == EXPR_ADD && inputs.pieces.count >= count * MIN_TERMS_FOR_CHAINS ? CHAINS : 1;
  MlirValue *sums = NEW(l->pool->arena, MlirValue, count * chains);
  int *terms = NEW(l->pool->arena, int, count);
  for (int reg = 0; reg < inputs.pieces.count; reg++) {
    int number = digits_number(&to->registers, digits_point(&from.registers, reg));
    MlirValue *sum = &sums[number + (terms[number]++ % chains * count)];
    *sum = sum->ptr ? combine(l, combiner, *sum, inputs.pieces.at[reg]) : inputs.pieces.at[reg];
  }
  for (int i = count; i < count * chains; i++)
    sums[i % count] = combine(l, combiner, sums[i % count], sums[i]);
  return (Values){sums, count};
}

// An instruction cannot start right after the one that it needs. Where matrix instructions can lie between
// them, it is enough to run a long sum as two chains, which hold fewer registers than a tree does.
static Values reduce_registers(Lane *l, Opcode combiner, MlirValue tile, const Layout *to) {
  if (l->chip->multiplies_on_vector_unit)
    return reduce_as_trees(l, combiner, tile, to);
  return reduce_as_chains(l, combiner, tile, to);
}

// Lanes trade one word at a time. A lane gets each pair in the same order, so wider values stay whole.
Values values_across(Lane *l, MlirValue x, int distance) {
  Builder *b = here(&l->emitter);
  int count = type_bits(type_of(x)) / 32;
  MlirValue words = count > 1 ? build_bitcast(b, x, vector_type(l->pool->i32, count)) : x;
  Values both[2] = {};
  for (int i = 0; i < count; i++) {
    MlirValue word = build_extract(b, words, i, 1);
    MlirOperation pair = BUILD_OP(b, &rock_threadwise_pair_op, .groups = {VALUES(word)},
                                  .types = TYPES(type_of(word), type_of(word)),
                                  .attributes = {{"distance", integer_attribute(b->context, 64, distance)}});
    PUSH(b->arena, both[0], op_result(pair, 0));
    PUSH(b->arena, both[1], op_result(pair, 1));
  }
  Values whole = {};
  for (int i = 0; i < COUNT(both); i++)
    PUSH(b->arena, whole, build_bitcast(b, build_concat(b, both[i]), type_of(x)));
  return whole;
}

static MlirValue reduce_pair(Lane *l, Opcode combiner, MlirValue x, int distance) {
  Values both = values_across(l, x, distance);
  return combine(l, combiner, both.at[0], both.at[1]);
}

// The waves that reduce together, as offsets from the first of them.
typedef struct {
  const Index *first;
  Digits offsets;
} WaveGroup;

static WaveGroup wave_group(const Lane *l, const Layout *from, const Layout *to) {
  WaveGroup group = {.first = l->wave};
  int weight = 1;
  FOR_EACH_DIGIT(digit, &from->waves) {
    if (moves(&from->waves, weight) && !moves(&to->waves, weight)) {
      digits_push(&group.offsets, digit->extent, AXIS_PART, weight);
      group.first = index_add_scaled(group.first, index_digit(l->wave, weight, digit->extent), -weight);
    }
    weight *= digit->extent;
  }
  return group;
}

// Each wave ends up with one share of the sums. Those of all shares are numbered share by share.
typedef struct {
  Layout all;
  Digit share;
  WaveGroup group;
  int count, run, at_once; // registers of a share: in all, in one access, and in one round through LDS
} Merge;

static Merge plan_merge(const Lane *l, MlirOperation reduce) {
  Layout from = tile_layout(op_operand(reduce, 0)), to = tile_layout(op_result(reduce, 0));
  Merge m = {.all = to, .share = reduce_share(reduce), .count = digits_size(&to.registers)};
  if (m.share.extent > 1) {
    m.all.waves = layout_renamed(&from, AXIS_PART, AXIS_COPY).waves;
    digits_push(&m.all.registers, m.share.extent, m.share.axis, m.share.stride);
  }
  m.group = wave_group(l, &from, &m.all);
  int bytes = type_bytes(type_of(op_result(reduce, 0))),
      room = (int)larger(MAX_SCRATCH_BYTES / (l->waves * l->chip->wave_size * m.share.extent * bytes), 1);
  m.run = (int)gcd(gcd(m.count, room), GRANULE_BYTES / bytes);
  m.at_once = (int)smaller(m.count, room);
  return m;
}

static int64_t scratch_elements(const Lane *l, const Merge *m) {
  return m->group.offsets.at[0].extent ? (int64_t)m->at_once * m->share.extent * l->waves * l->chip->wave_size
                                       : 0;
}

int64_t reduce_scratch_bytes(const Lane *l, MlirOperation reduce) {
  Merge m = plan_merge(l, reduce);
  return scratch_elements(l, &m) * type_bytes(type_of(op_result(reduce, 0)));
}

// The threads' runs lie side by side, so that no access has a bank conflict.
static const Index *scratch_place(const Lane *l, const Merge *m, const Index *share, int reg,
                                  const Index *thread) {
  int64_t threads = (int64_t)l->waves * l->chip->wave_size;
  return index_add_scaled(index_plus(index_scale(thread, m->run), reg * threads), share,
                          m->at_once * threads);
}

static Values gather_run(Lane *l, const Merge *m, Opcode combiner, MlirValue scratch, const Index *share,
                         int reg) {
  Values sums = {};
  for (int member = 0; member < digits_size(&m->group.offsets); member++) {
    const Index *wave = index_plus(m->group.first, digits_point(&m->group.offsets, member).at[AXIS_PART]);
    MlirValue run = load_lds(
        l, scratch, scratch_place(l, m, share, reg, index_add_scaled(l->lane, wave, l->chip->wave_size)),
        m->run);
    for (int i = 0; i < m->run; i++) {
      MlirValue part = build_extract(here(&l->emitter), run, i, 1);
      if (member)
        sums.at[i] = combine(l, combiner, sums.at[i], part);
      else
        PUSH(l->pool->arena, sums, part);
    }
  }
  return sums;
}

// A barrier first waits for whoever still uses the scratch, unless the reduction just before has done that
// and left room. Over the rings, that includes their copies.
static Values reduce_waves(Lane *l, const Merge *m, Opcode combiner, Values parts, const Layout *to,
                           int start) {
  Builder *b = here(&l->emitter);
  int64_t bytes = scratch_elements(l, m) * type_bytes(type_of(parts.at[0]));
  bool appends = l->scratch_end > start && l->scratch_end + bytes <= element_count(type_of(l->lds));
  int offset = appends ? l->scratch_end : start;
  l->scratch_end = offset + (int)bytes;
  MlirValue scratch = build_lds_view(l, type_of(parts.at[0]), offset, scratch_elements(l, m));
  const Index *zero = index_constant(&l->pool->indices, 0),
              *own = m->share.extent > 1 ? index_digit(digits_coordinate(&to->waves, l->wave, m->share.axis),
                                                       m->share.stride, m->share.extent)
                                         : zero;
  Values sums = {};
  for (int first = 0; first < m->count; first += m->at_once) {
    int count = (int)smaller(m->at_once, m->count - first);
    if (first || !appends)
      meet_waves(l, start ? ANY_COPIES : 0);
    for (int share = 0; share < m->share.extent; share++)
      for (int reg = 0; reg < count; reg += m->run)
        store_lds(l, scratch, scratch_place(l, m, index_plus(zero, share), reg, l->thread),
                  build_concat(b, (Values){parts.at + (share * m->count) + first + reg, m->run}));
    meet_waves(l, ANY_COPIES);
    for (int reg = 0; reg < count; reg += m->run) {
      Values run = gather_run(l, m, combiner, scratch, own, reg);
      for (int i = 0; i < run.count; i++)
        PUSH(l->pool->arena, sums, run.at[i]);
    }
  }
  return sums;
}

// Whether the scratch may be overwritten with no barrier before: by a fill, or by the same reduction again.
static bool is_soon_reused(const Lane *l, MlirOperation op) {
  Arena *arena = l->pool->arena;
  MlirOperation parent = mlirOperationGetParentOperation(op);
  if (!op_is(parent, "gpu.func") && !op_is_row(parent, &rock_blockwise_follow_op))
    return true;
  bool fills = false;
  if (scratch_start(l, op))
    return l->round;
  while (!fills && (op = mlirOperationGetNextInBlock(op)).ptr) {
    Operations ops = ops_within(arena, op);
    PUSH(arena, ops, op);
    for (int i = 0; i < ops.count; i++)
      fills |= op_is_row(ops.at[i], &rock_blockwise_load_tile_op) ||
               op_is_row(ops.at[i], &rock_blockwise_store_tile_op);
  }
  return fills;
}

bool lower_tile_reduce(Lane *l, MlirOperation op) {
  Opcode combiner = combiner_of(op_attribute(op, "combiner"));
  Layout from = tile_layout(op_operand(op, 0)), to = tile_layout(op_result(op, 0));
  if (type_bits(type_of(op_operand(op, 0))) % 32)
    return op_error(op, "needs elements of 32 or 64 bits");
  Merge merge = plan_merge(l, op);
  Values sums = reduce_registers(l, combiner, op_operand(op, 0), &merge.all);
  for (int distance = 1; distance < l->chip->wave_size; distance *= 2)
    for (int i = 0; moves(&from.lanes, distance) && !moves(&to.lanes, distance) && i < sums.count; i++)
      sums.at[i] = reduce_pair(l, combiner, sums.at[i], distance);
  if (scratch_elements(l, &merge)) {
    sums = reduce_waves(l, &merge, combiner, sums, &to, scratch_start(l, op));
    if (is_soon_reused(l, op)) {
      meet_waves(l, ANY_COPIES);
      l->scratch_end = 0;
    }
  }
  set_registers(l, op_result(op, 0), (Registers){sums, 1});
  return true;
}
