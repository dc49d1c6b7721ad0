// A reduction goes in three steps: within a lane, between the lanes of a wave, and between waves through LDS.
// Each step covers the digits that the input has and the result lacks.
#include "transforms/threadwise/lane.h"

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

// A long sum runs as two chains, since an instruction cannot start right after the one that it needs.
static Values reduce_registers(Lane *l, Opcode combiner, MlirValue tile, const Layout *to) {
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

// Lanes trade one word at a time. A lane gets each pair in the same order, so wider values stay whole.
static MlirValue reduce_pair(Lane *l, Opcode combiner, MlirValue x, int distance) {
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
  MlirValue first = build_bitcast(b, build_concat(b, both[0]), type_of(x));
  return combine(l, combiner, first, build_bitcast(b, build_concat(b, both[1]), type_of(x)));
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

static int registers_at_once(const Lane *l, int count, MlirType type) {
  return (int)smaller(count, MAX_SCRATCH_BYTES / (l->waves * l->chip->wave_size * type_bytes(type)));
}

int64_t reduce_scratch_bytes(const Lane *l, MlirOperation reduce) {
  Layout from = tile_layout(op_operand(reduce, 0)), to = tile_layout(op_result(reduce, 0));
  MlirType type = type_of(op_result(reduce, 0));
  if (!wave_group(l, &from, &to).offsets.at[0].extent)
    return 0;
  return (int64_t)registers_at_once(l, digits_size(&to.registers), type) * l->waves * l->chip->wave_size *
         type_bytes(type);
}

// The scratch lies over the rings, so no slot may be live here.
static void reduce_waves(Lane *l, Opcode combiner, Values sums, WaveGroup group) {
  Builder *b = here(&l->emitter);
  MlirType type = type_of(sums.at[0]);
  int lanes = l->chip->wave_size, threads = l->waves * lanes,
      at_once = registers_at_once(l, sums.count, type);
  MlirValue scratch = build_lds_view(l, type, 0, (int64_t)at_once * threads);
  const Index *first_thread = index_add_scaled(l->lane, group.first, lanes);
  for (int first = 0; first < sums.count; first += at_once) {
    int count = (int)smaller(at_once, sums.count - first);
    build_barrier(b, 0);
    for (int i = 0; i < count; i++)
      BUILD_OP(b, "memref.store",
               .operands = VALUES(
                   sums.at[first + i], scratch,
                   emit_index(&l->emitter, index_plus(l->thread, (int64_t)i * threads), l->pool->index)));
    build_barrier(b, -1);
    for (int i = 0; i < count; i++)
      for (int member = 0; member < digits_size(&group.offsets); member++) {
        const Index *place = index_plus(
            first_thread,
            ((int64_t)i * threads) + ((int64_t)digits_point(&group.offsets, member).at[AXIS_PART] * lanes));
        MlirValue part =
            BUILD(b, "memref.load",
                  .operands = VALUES(scratch, emit_index(&l->emitter, place, l->pool->index)), .type = type);
        sums.at[first + i] = member ? combine(l, combiner, sums.at[first + i], part) : part;
      }
  }
  build_barrier(b, -1);
}

bool lower_tile_reduce(Lane *l, MlirOperation op) {
  Opcode combiner = combiner_of(op_attribute(op, "combiner"));
  Layout from = tile_layout(op_operand(op, 0)), to = tile_layout(op_result(op, 0));
  if (type_bits(type_of(op_operand(op, 0))) % 32)
    return op_error(op, "needs elements of 32 or 64 bits");
  Values sums = reduce_registers(l, combiner, op_operand(op, 0), &to);
  for (int distance = 1; distance < l->chip->wave_size; distance *= 2)
    for (int i = 0; moves(&from.lanes, distance) && !moves(&to.lanes, distance) && i < sums.count; i++)
      sums.at[i] = reduce_pair(l, combiner, sums.at[i], distance);
  if (reduce_scratch_bytes(l, op))
    reduce_waves(l, combiner, sums, wave_group(l, &from, &to));
  set_registers(l, op_result(op, 0), (Registers){sums, 1});
  return true;
}
