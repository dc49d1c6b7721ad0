// Scans and sorts along k. Both go through k's digits, each of which lies in a lane's registers, among the
// lanes of a wave, or among waves. In the last two, every thread trades with the one whose number differs in
// one bit.
//
// A scan keeps each element's prefix and the total of its block, and doubles the blocks with each bit. The
// upper half of a block adds the total of the lower:
//
//              prefixes     totals
//   at first   3 1 4  2      3  1  4  2
//   bit 0      3 4 4  6      4  4  6  6
//   bit 1      3 4 8 10     10 10 10 10
//
// A sort is a bitonic network, whose every step also pairs the elements that differ in one bit.
#include "transforms/threadwise/lane.h"

#include "dialect/rock.h"
#include "support/numbers.h"

enum { MAX_SCRATCH_BYTES = 32 * 1024 };

typedef struct {
  Lane *l;
  MlirOperation op;
  Layout layout;
  Exprs elements; // by register
} Row;

// Where one digit of k lies. For a thread, that is always a bit.
typedef struct {
  bool is_in_registers;
  int extent, weight; // in the number of a register or of a thread
} Place;

static Place find_in(const Digits *digits, int stride, bool in_registers, int weight) {
  FOR_EACH_DIGIT(digit, digits) {
    if (digit->axis == AXIS_K && stride >= digit->stride && stride < digit->stride * digit->extent)
      return (Place){
          .is_in_registers = in_registers, .extent = 2, .weight = weight * (stride / digit->stride)};
    weight *= digit->extent;
  }
  return (Place){};
}

static Place place_of(const Row *row, int stride) {
  Place place = find_in(&row->layout.registers, stride, true, 1);
  if (!place.extent)
    place = find_in(&row->layout.lanes, stride, false, 1);
  return place.extent ? place : find_in(&row->layout.waves, stride, false, row->l->chip->wave_size);
}

// Whether that bit of k is set in a register of this thread. Past k's end it is not.
static const Expr *has_bit(const Row *row, int stride, int reg) {
  Place place = place_of(row, stride);
  if (!place.extent || place.is_in_registers)
    return expr_bool(row->l->pool, place.extent && reg / place.weight % 2);
  return expr_not(expr_below(index_digit(row->l->thread, place.weight, 2), 1));
}

// Each step is emitted at once, or the expressions would grow as deep as the network.
static const Expr *settled(Lane *l, const Expr *x) { return lane_value(l, emit_expr(&l->emitter, x)); }

static int traded_at_once(const Lane *l, const Layout *layout, MlirType type) {
  int room = MAX_SCRATCH_BYTES / (l->waves * l->chip->wave_size * type_bytes(type));
  return (int)smaller(digits_size(&layout->registers), room);
}

int64_t order_scratch_bytes(const Lane *l, MlirOperation op) {
  MlirValue tile = op_operand(op, 0);
  Layout layout = tile_layout(tile);
  Digits waves = digits_along(&layout.waves, AXIS_K);
  return digits_size(&waves) > 1 ? (int64_t)traded_at_once(l, &layout, type_of(tile)) * l->waves *
                                       l->chip->wave_size * type_bytes(type_of(tile))
                                 : 0;
}

// A value of this thread and the same of its partner, in either order.
typedef struct {
  const Expr *one, *other;
} Both;

static void trade_between_waves(const Row *row, Exprs values, int distance, Both *out) {
  Lane *l = row->l;
  MlirType type = values.at[0]->type;
  int threads = l->waves * l->chip->wave_size, at_once = traded_at_once(l, &row->layout, type);
  MlirValue scratch = build_lds_view(l, type, scratch_start(l, row->op), (int64_t)at_once * threads);
  const Index *partner = index_add_scaled(index_plus(l->thread, distance),
                                          index_digit(l->thread, distance, 2), -2 * (int64_t)distance);
  for (int first = 0; first < values.count; first += at_once) {
    int count = (int)smaller(at_once, values.count - first);
    wait_for_scratch(l);
    for (int i = 0; i < count; i++)
      store_lds(l, scratch, index_plus(l->thread, (int64_t)i * threads),
                emit_expr(&l->emitter, values.at[first + i]));
    meet_waves(l, ANY_COPIES);
    for (int i = 0; i < count; i++)
      out[first + i] =
          (Both){values.at[first + i],
                 lane_value(l, load_lds(l, scratch, index_plus(partner, (int64_t)i * threads), 1))};
  }
  l->scratch_end = 0;
}

// Equal values are traded once.
static Both *trade(const Row *row, Exprs values, int distance) {
  Lane *l = row->l;
  Arena *arena = l->pool->arena;
  Exprs distinct = {};
  int *numbers = NEW(arena, int, values.count);
  for (int i = 0; i < values.count; i++) {
    while (numbers[i] < distinct.count && distinct.at[numbers[i]] != values.at[i])
      numbers[i]++;
    if (numbers[i] == distinct.count)
      PUSH(arena, distinct, values.at[i]);
  }
  Both *traded = NEW(arena, Both, distinct.count), *each = NEW(arena, Both, values.count);
  if (distance >= l->chip->wave_size)
    trade_between_waves(row, distinct, distance, traded);
  for (int i = 0; distance < l->chip->wave_size && i < distinct.count; i++) {
    Values both = values_across(l, emit_expr(&l->emitter, distinct.at[i]), distance);
    traded[i] = (Both){lane_value(l, both.at[0]), lane_value(l, both.at[1])};
  }
  for (int i = 0; i < values.count; i++)
    each[i] = traded[numbers[i]];
  return each;
}

// The two elements whose k differs in one bit.
static Both *pairs_across(const Row *row, Exprs values, int stride) {
  Place place = place_of(row, stride);
  if (!place.is_in_registers)
    return trade(row, values, place.weight);
  Both *each = NEW(row->l->pool->arena, Both, values.count);
  for (int reg = 0; reg < values.count; reg++) {
    int low = reg - (reg / place.weight % 2 * place.weight);
    each[reg] = (Both){values.at[low], values.at[low + place.weight]};
  }
  return each;
}

static Row begin_row(Lane *l, MlirOperation op) {
  Row row = {.l = l, .op = op, .layout = tile_layout(op_operand(op, 0))};
  Values registers = regrouped(l, registers_of(l, op_operand(op, 0)), 1).pieces;
  for (int i = 0; i < registers.count; i++)
    PUSH(l->pool->arena, row.elements, lane_value(l, registers.at[i]));
  return row;
}

static bool end_row(const Row *row) {
  Values registers = {};
  for (int i = 0; i < row->elements.count; i++)
    PUSH(row->l->pool->arena, registers, emit_expr(&row->l->emitter, row->elements.at[i]));
  set_registers(row->l, op_result(row->op, 0), (Registers){registers, 1});
  return true;
}

// A bitonic sort. Runs of 2, 4, 8... are put in order, rising and falling in turn. Two such neighbours are
// merged by comparing elements at half their length apart, then a quarter, and so on. A falling run has its
// bits inverted meanwhile, so that all rise.
bool lower_tile_sort(Lane *l, MlirOperation op) {
  Row row = begin_row(l, op);
  for (int run = 2; run <= layout_extent(&row.layout, AXIS_K); run *= 2) {
    for (int reg = 0; reg < row.elements.count; reg++) {
      const Expr *x = row.elements.at[reg],
                 *fell = run > 2 ? has_bit(&row, run / 2, reg) : expr_bool(l->pool, false);
      const Expr *turns = expr_binary(EXPR_XOR, fell, has_bit(&row, run, reg));
      row.elements.at[reg] = expr_binary(EXPR_XOR, x, expr_select(turns, expr_like(x, -1), expr_like(x, 0)));
    }
    for (int stride = run / 2; stride; stride /= 2) {
      Both *pairs = pairs_across(&row, row.elements, stride);
      for (int reg = 0; reg < row.elements.count; reg++) {
        const Expr *takes_other =
            expr_binary(EXPR_XOR, expr_binary(EXPR_GREATER, pairs[reg].one, pairs[reg].other),
                        has_bit(&row, stride, reg));
        row.elements.at[reg] = settled(l, expr_select(takes_other, pairs[reg].other, pairs[reg].one));
      }
    }
  }
  return end_row(&row);
}

static const Expr *that_of_partner(Both both, const Expr *own) {
  MlirType word = integer_type(own->pool->context, type_bits(own->type));
  const Expr *mixed = expr_binary(EXPR_XOR, expr_cast(EXPR_BITCAST, both.one, word),
                                  expr_cast(EXPR_BITCAST, both.other, word));
  return expr_cast(EXPR_BITCAST, expr_binary(EXPR_XOR, mixed, expr_cast(EXPR_BITCAST, own, word)), own->type);
}

// Runs double in length. Each element knows the total of its run, and the upper of two runs starts from the
// lower's. Between threads, those starts are gathered first, since a lane's elements share them.
bool lower_tile_scan(Lane *l, MlirOperation op) {
  Row row = begin_row(l, op);
  Opcode combiner = combiner_of(op_attribute(op, "combiner"));
  int count = row.elements.count;
  Exprs totals = {arena_copy(l->pool->arena, row.elements.at, sizeof *row.elements.at * count), count};
  const Expr **starts = NEW(l->pool->arena, const Expr *, count);
  const Expr *identity = reduction_identity(l->pool, combiner, totals.at[0]->type);
  for (int stride = 1; stride < layout_extent(&row.layout, AXIS_K); stride *= 2) {
    Both *pairs = pairs_across(&row, totals, stride);
    bool is_in_registers = place_of(&row, stride).is_in_registers;
    for (int reg = 0; reg < count; reg++) {
      const Expr *lower = is_in_registers ? pairs[reg].one : that_of_partner(pairs[reg], totals.at[reg]),
                 *is_upper = has_bit(&row, stride, reg);
      const Expr **gaining = is_in_registers ? &row.elements.at[reg] : &starts[reg];
      *gaining = *gaining ? expr_select(is_upper, expr_binary(combiner, lower, *gaining), *gaining)
                          : expr_select(is_upper, lower, identity);
      totals.at[reg] = expr_binary(combiner, pairs[reg].one, pairs[reg].other);
    }
  }
  for (int reg = 0; reg < count; reg++)
    if (starts[reg])
      row.elements.at[reg] = expr_binary(combiner, starts[reg], row.elements.at[reg]);
  return end_row(&row);
}
