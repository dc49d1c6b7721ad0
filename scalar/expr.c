// The constructors of expressions, and what they fold.
#include "scalar/expr.h"

#include "scalar/constants.h"
#include "scalar/evaluate.h"
#include "support/numbers.h"

#include <math.h>

ExprPool *expr_pool_create(Arena *arena, MlirContext context) {
  ExprPool *pool = NEW(arena, ExprPool, 1);
  *pool = (ExprPool){.indices = index_pool(arena),
                     .arena = arena,
                     .context = context,
                     .i1 = mlirIntegerTypeGet(context, 1),
                     .i32 = mlirIntegerTypeGet(context, 32),
                     .i64 = mlirIntegerTypeGet(context, 64),
                     .f32 = mlirF32TypeGet(context),
                     .index = mlirIndexTypeGet(context),
                     .widened = {.arena = arena},
                     .codes = {.arena = arena}};
  return pool;
}

ExprPool *pool_of(const Index *index) { return (ExprPool *)index->pool; }

// Whether the result is one of the last two operands.
static bool is_choice(Opcode opcode) {
  return opcode == EXPR_SELECT || opcode == EXPR_MAXIMUM || opcode == EXPR_MINIMUM;
}

static Range range_of_choice(const Expr *x) {
  int first = opcodes[x->opcode].arity - 2;
  Range a = expr_range(x->operands[first]), b = expr_range(x->operands[first + 1]);
  switch (x->opcode) {
  case EXPR_MAXIMUM: return (Range){larger(a.low, b.low), larger(a.high, b.high)};
  case EXPR_MINIMUM: return (Range){smaller(a.low, b.low), smaller(a.high, b.high)};
  default: return (Range){smaller(a.low, b.low), larger(a.high, b.high)};
  }
}

static Range type_range(MlirType type) {
  int64_t high = INT64_MAX >> (64 - type_bits(type));
  return (Range){-high - 1, high};
}

// Whether the result may be a few bits of a word, which unpacks a code.
static bool may_be_field(Opcode opcode) {
  return opcode == EXPR_AND || opcode == EXPR_SHIFT_RIGHT || opcode == EXPR_SHIFT_RIGHT_UNSIGNED ||
         opcode == EXPR_CONVERT || opcode == EXPR_CONVERT_UNSIGNED;
}

// Only a range within a byte's is worth knowing.
static Range range_of_field(const Expr *x) {
  const Expr *source = x->operands[0], *other = x->operands[1];
  Range whole = type_range(x->type);
  if (type_is_float(source->type) || type_bits(source->type) == 1)
    return whole;
  Range known = expr_range(source);
  bool by_constant = other && other->opcode == EXPR_CONSTANT && other->integer >= 0;
  int bits = type_bits(source->type);
  bool keeps_sign = x->opcode == EXPR_CONVERT || x->opcode == EXPR_SHIFT_RIGHT;
  if (!keeps_sign && known.low < 0)
    known = (Range){0, bits < 64 ? (int64_t)(UINT64_MAX >> (64 - bits)) : INT64_MAX};
  if (other && !by_constant)
    return whole;
  if (x->opcode == EXPR_AND)
    known = (Range){0, other->integer};
  if (x->opcode == EXPR_SHIFT_RIGHT && other->integer >= bits)
    return whole;
  if (x->opcode == EXPR_SHIFT_RIGHT)
    known = (Range){known.low >> other->integer, known.high >> other->integer};
  if (x->opcode == EXPR_SHIFT_RIGHT_UNSIGNED)
    known =
        (Range){0, (int64_t)(((uint64_t)known.high | (bits < 64 ? 0 : UINT64_MAX)) >> (other->integer % 64))};
  bool is_small = known.low >= larger(whole.low, INT8_MIN) && known.high >= known.low &&
                  known.high <= smaller(whole.high, UINT8_MAX);
  return is_small ? known : whole;
}

static const Expr *make(ExprPool *pool, Expr expr) {
  expr.pool = pool;
  if (is_choice(expr.opcode) && !type_is_float(expr.type))
    expr.range = range_of_choice(&expr);
  if (may_be_field(expr.opcode) && !type_is_float(expr.type))
    expr.range = range_of_field(&expr);
  for (int i = 0; i < opcodes[expr.opcode].arity; i++)
    expr.uses |= expr.operands[i]->uses;
  if (expr.index)
    expr.uses |= expr.index->uses;
  if (expr.opcode == EXPR_REDUCTION)
    expr.uses &= ~USES(AXIS_K);
  if (expr.opcode == EXPR_SERIAL)
    expr.uses &= ~expr.index->uses;
  return table_intern(&pool->indices.interned, &expr, sizeof expr);
}

const Expr *expr_integer(ExprPool *pool, MlirType type, int64_t value) {
  int unused = 64 - type_bits(type);
  return make(pool, (Expr){.opcode = EXPR_CONSTANT,
                           .type = type,
                           .integer = (int64_t)((uint64_t)value << unused) >> unused});
}

// A narrow constant is not rounded here, for the same reason that a converted value is not.
const Expr *expr_real(ExprPool *pool, MlirType type, double value) {
  return make(
      pool,
      (Expr){.opcode = EXPR_CONSTANT, .type = type, .real = type_bits(type) < 64 ? (float)value : value});
}

const Expr *expr_bool(ExprPool *pool, bool value) { return expr_integer(pool, pool->i1, value); }

static const Expr *constant_of(ExprPool *pool, MlirType type, double value) {
  return type_is_float(type) ? expr_real(pool, type, value) : expr_integer(pool, type, (int64_t)value);
}

const Expr *expr_like(const Expr *x, double value) { return constant_of(x->pool, x->type, value); }

bool expr_is(const Expr *x, double constant) {
  return x->opcode == EXPR_CONSTANT && (type_is_float(x->type) ? x->real : (double)x->integer) == constant;
}

bool expr_is_true(const Expr *x) { return expr_is(x, -1); }
static bool is_constant(const Expr *x) { return x->opcode == EXPR_CONSTANT; }
static bool is_bool(const Expr *x) { return same_type(x->type, x->pool->i1); }

const Expr *expr_argument(ExprPool *pool, int number, MlirType type) {
  return make(pool,
              (Expr){.opcode = EXPR_ARGUMENT, .uses = USES(VARIABLE_LOCAL), .type = type, .integer = number});
}

const Expr *expr_value(ExprPool *pool, MlirValue value, Uses uses) {
  return make(
      pool, (Expr){.opcode = EXPR_VALUE, .uses = uses, .type = element_type(type_of(value)), .value = value});
}

const Expr *expr_index(const Index *index, MlirType type) {
  if (!index->count)
    return expr_integer(pool_of(index), type, index->constant);
  return make(pool_of(index), (Expr){.opcode = EXPR_INDEX, .type = type, .index = index});
}

static bool has_known_sign(const Index *index) { return index->range.low >= 0 || index->range.high < 0; }

const Expr *expr_nonnegative(const Index *index) {
  ExprPool *pool = pool_of(index);
  if (!has_known_sign(index))
    index = index_same_sign(index);
  if (has_known_sign(index))
    return expr_bool(pool, index->range.low >= 0);
  return make(pool, (Expr){.opcode = EXPR_NONNEGATIVE, .type = pool->i1, .index = index});
}

const Expr *expr_below_size(const Index *index, const Index *size) {
  return expr_nonnegative(room_below(index, size));
}

const Expr *expr_is_live(Spans spans, const Index *place) {
  const Expr *live = expr_bool(pool_of(place), true);
  for (int i = 0; i < spans.count; i++)
    if (are_sized((Spans){&spans.at[i], 1}))
      live = expr_and(live, expr_below_size(digit_at(spans, i, place), spans.at[i].size));
  return live;
}

const Expr *expr_below(const Index *index, int64_t end) {
  return expr_nonnegative(index_plus(index_scale(index, -1), end - 1));
}

bool is_slot(MlirValue source) { return op_is(defining_op(source), "rock.acquire"); }

const Expr *expr_read(MlirValue source, const Index *index, const Expr *guard) {
  MlirType type = element_type(type_of(source));
  if (expr_is(guard, 0))
    return constant_of(guard->pool, type, 0);
  Uses uses = is_slot(source) ? USES(VARIABLE_LOCAL) : 0;
  return make(guard->pool, (Expr){.opcode = EXPR_READ,
                                  .uses = uses,
                                  .type = type,
                                  .operands = {guard},
                                  .index = index,
                                  .value = source});
}

const Expr *expr_serial(Opcode combiner, const Index *variable, const Expr *x) {
  if (!variable->count)
    return x;
  return make(
      x->pool,
      (Expr){
          .opcode = EXPR_SERIAL, .type = x->type, .operands = {x}, .index = variable, .integer = combiner});
}

const Expr *expr_reduction(Opcode combiner, const Expr *x) {
  return make(x->pool,
              (Expr){.opcode = EXPR_REDUCTION, .type = x->type, .operands = {x}, .integer = combiner});
}

const Expr *expr_prefix(Opcode combiner, const Expr *x) {
  return make(x->pool, (Expr){.opcode = EXPR_PREFIX,
                              .uses = USES(AXIS_K),
                              .type = x->type,
                              .operands = {x},
                              .integer = combiner});
}

const Expr *expr_sorted(const Expr *x) {
  return make(x->pool, (Expr){.opcode = EXPR_SORTED,
                              .uses = USES(AXIS_K),
                              .type = x->type,
                              .operands = {x},
                              .integer = EXPR_MINIMUM});
}

bool needs_whole_row(const Expr *x) { return x->opcode >= EXPR_REDUCTION && x->opcode <= EXPR_SORTED; }

const Expr *reduction_identity(ExprPool *pool, Opcode combiner, MlirType type) {
  bool real = type_is_float(type);
  switch (combiner) {
  case EXPR_MAXIMUM_NUMBER:
  case EXPR_MINIMUM_NUMBER: return expr_real(pool, type, NAN);
  case EXPR_MAXIMUM:
    return real ? expr_real(pool, type, -INFINITY) : expr_integer(pool, type, type_range(type).low);
  case EXPR_MINIMUM:
    return real ? expr_real(pool, type, INFINITY) : expr_integer(pool, type, type_range(type).high);
  case EXPR_AND: return expr_integer(pool, type, -1);
  case EXPR_MULTIPLY: return constant_of(pool, type, 1);
  default: return constant_of(pool, type, 0);
  }
}

static const Expr *of_constants(Opcode opcode, MlirType type, const Expr *x, const Expr *y) {
  Number result =
      apply_opcode(opcode, x->type, type, (Number[3]){{x->integer, x->real}, {y->integer, y->real}});
  return type_is_float(type) ? expr_real(x->pool, type, result.real)
                             : expr_integer(x->pool, type, result.integer);
}

const Expr *expr_unary(Opcode opcode, const Expr *x) {
  return is_constant(x) ? of_constants(opcode, x->type, x, x)
                        : make(x->pool, (Expr){.opcode = opcode, .type = x->type, .operands = {x}});
}

// Null unless x is an index, or a constant small enough to be part of one.
static const Index *known_index(const Expr *x) {
  if (is_constant(x) && !type_is_float(x->type) && !is_bool(x) && x->integer == (int32_t)x->integer)
    return index_constant(&x->pool->indices, x->integer);
  return x->opcode == EXPR_INDEX ? x->index : nullptr;
}

static const Expr *index_if_it_fits(const Index *index, MlirType type) {
  Range range = type_range(type);
  bool fits = index_fits(index, larger(range.low, INT32_MIN), smaller(range.high, INT32_MAX));
  return fits ? expr_index(index, type) : nullptr;
}

// Arithmetic on indices stays an index, so that masks and addresses keep their structure.
static const Expr *fold_indices(Opcode opcode, MlirType type, const Index *x, const Index *y) {
  const Index *difference = index_subtract(x, y);
  switch (opcode) {
  case EXPR_ADD: return index_if_it_fits(index_add(x, y), type);
  case EXPR_SUBTRACT: return index_if_it_fits(difference, type);
  case EXPR_MULTIPLY:
    if (is_size(y))
      return index_if_it_fits(index_times(x, y), type);
    return is_size(x) ? index_if_it_fits(index_times(y, x), type) : nullptr;
  case EXPR_DIVIDE:
    return !y->count && y->constant > 0 && x->range.low >= 0 ? expr_index(index_div(x, y->constant), type)
                                                             : nullptr;
  case EXPR_GREATER: return expr_nonnegative(index_plus(difference, -1));
  case EXPR_GREATER_EQUAL: return expr_nonnegative(difference);
  case EXPR_EQUAL: return expr_and(expr_nonnegative(difference), expr_below(difference, 1));
  case EXPR_MAXIMUM:
  case EXPR_MINIMUM:
    if (difference->range.low < 0 && difference->range.high > 0)
      return nullptr;
    return expr_index((difference->range.low >= 0) == (opcode == EXPR_MAXIMUM) ? x : y, type);
  default: return nullptr;
  }
}

// The i1 that x merely widens, or null.
static const Expr *widened_bool(const Expr *x) {
  return x->opcode == EXPR_CONVERT_UNSIGNED && is_bool(x->operands[0]) ? x->operands[0] : nullptr;
}

static bool never_binds(Opcode opcode, const Expr *x, const Expr *bound) {
  if (type_is_float(x->type) || !may_be_field(x->opcode))
    return bound == reduction_identity(x->pool, opcode, x->type);
  return opcode == EXPR_MAXIMUM ? x->range.low >= bound->integer : x->range.high <= bound->integer;
}

// Adding zero and multiplying by one are how frameworks spell a broadcast, so the sign of zero is not kept.
static const Expr *fold_constant_operand(Opcode opcode, const Expr *x, const Expr *constant) {
  bool zero = expr_is(constant, 0), ones = !type_is_float(x->type) && expr_is_true(constant);
  switch (opcode) {
  case EXPR_ADD:
  case EXPR_SUBTRACT:
  case EXPR_SHIFT_LEFT:
  case EXPR_SHIFT_RIGHT:
  case EXPR_SHIFT_RIGHT_UNSIGNED: return zero ? x : nullptr;
  case EXPR_MULTIPLY:
  case EXPR_DIVIDE: return expr_is(constant, 1) ? x : nullptr;
  case EXPR_AND:
    if (zero)
      return constant;
    return ones ? x : nullptr;
  case EXPR_OR:
    if (ones)
      return constant;
    return zero ? x : nullptr;
  case EXPR_XOR:
    if (ones && x->opcode == EXPR_NONNEGATIVE)
      return expr_below(x->index, 0);
    if (x->opcode == EXPR_XOR && x->operands[1] == constant)
      return x->operands[0];
    return zero ? x : nullptr;
  case EXPR_MAXIMUM:
  case EXPR_MINIMUM: return never_binds(opcode, x, constant) ? x : nullptr;
  default: return nullptr;
  }
}

// Frameworks turn masks into numbers and back. Computing both outcomes brings the mask out again.
static const Expr *fold_two_valued(Opcode opcode, const Expr *x, const Expr *y) {
  const Expr *varying = is_constant(x) ? y : x, *other = varying == x ? y : x,
             *condition = widened_bool(varying);
  const Expr *outcomes[] = {expr_like(x, 1), expr_like(x, 0)};
  if (varying->opcode == EXPR_SELECT && is_constant(varying->operands[1]) &&
      is_constant(varying->operands[2])) {
    condition = varying->operands[0];
    outcomes[0] = varying->operands[1];
    outcomes[1] = varying->operands[2];
  }
  if (!condition || !is_constant(other))
    return nullptr;
  for (int i = 0; i < COUNT(outcomes); i++)
    outcomes[i] = varying == x ? expr_binary(opcode, outcomes[i], y) : expr_binary(opcode, x, outcomes[i]);
  return is_constant(outcomes[0]) && is_constant(outcomes[1])
             ? expr_select(condition, outcomes[0], outcomes[1])
             : nullptr;
}

// A code that indexes a table is first asked whether it counts from the end.
static const Expr *fold_field_comparison(Opcode opcode, const Expr *x, const Expr *y) {
  bool orders = opcode == EXPR_GREATER || opcode == EXPR_GREATER_EQUAL;
  if (!orders || type_is_float(x->type) || !(may_be_field(x->opcode) || may_be_field(y->opcode)))
    return nullptr;
  Range left = expr_range(x), right = expr_range(y);
  if (left.low > right.high || left.high < right.low)
    return expr_bool(x->pool, left.low > right.high);
  if (opcode == EXPR_GREATER && left.high == right.low)
    return expr_bool(x->pool, false);
  return opcode == EXPR_GREATER_EQUAL && left.low == right.high ? expr_bool(x->pool, true) : nullptr;
}

// The f32 that an f64 equals exactly, or null.
static const Expr *as_f32(const Expr *x) {
  bool exact = is_constant(x) ? (float)x->real == x->real
                              : x->opcode == EXPR_CONVERT && type_is_float(x->operands[0]->type);
  return type_is_float(x->type) && exact ? expr_convert(x, x->pool->f32) : nullptr;
}

static bool is_comparison(Opcode opcode) {
  return opcode == EXPR_EQUAL || opcode == EXPR_GREATER || opcode == EXPR_GREATER_EQUAL;
}

// Whether it gives x when both operands are x.
static bool is_idempotent(Opcode opcode) {
  return opcode == EXPR_AND || opcode == EXPR_OR || opcode == EXPR_MAXIMUM || opcode == EXPR_MINIMUM;
}

static const Expr *fold_binary(Opcode opcode, const Expr *x, const Expr *y) {
  if (opcodes[opcode].commutes && is_constant(x) && !is_constant(y))
    return fold_binary(opcode, y, x);
  MlirType type = is_comparison(opcode) ? x->pool->i1 : x->type;
  if (is_constant(x) && is_constant(y))
    return of_constants(opcode, type, x, y);
  // Exporters compare with a Python number in f64.
  if (is_comparison(opcode) && type_bits(x->type) == 64 && as_f32(x) && as_f32(y))
    return expr_binary(opcode, as_f32(x), as_f32(y));
  bool shifts = opcode >= EXPR_SHIFT_LEFT && opcode <= EXPR_SHIFT_RIGHT_UNSIGNED;
  if (shifts && expr_is(x, 0))
    return x;
  const Expr *folded = is_constant(y) ? fold_constant_operand(opcode, x, y) : nullptr;
  if (!folded && known_index(x) && known_index(y))
    folded = fold_indices(opcode, x->type, known_index(x), known_index(y));
  if (!folded && is_constant(x) != is_constant(y))
    folded = fold_two_valued(opcode, x, y);
  if (!folded)
    folded = fold_field_comparison(opcode, x, y);
  if (!folded && x == y && is_idempotent(opcode))
    folded = x;
  return folded ? folded : make(x->pool, (Expr){.opcode = opcode, .type = type, .operands = {x, y}});
}

const Expr *expr_binary(Opcode opcode, const Expr *x, const Expr *y) {
  return opcode == EXPR_AND && is_bool(x) ? expr_and(x, y) : fold_binary(opcode, x, y);
}

const Expr *expr_with(Opcode opcode, const Expr *x, double constant) {
  return expr_binary(opcode, x, expr_like(x, constant));
}

const Expr *expr_fma(const Expr *x, const Expr *y, const Expr *addend) {
  if (is_constant(x) && is_constant(y) && is_constant(addend))
    return expr_real(x->pool, x->type, fma(x->real, y->real, addend->real));
  return make(x->pool, (Expr){.opcode = EXPR_FMA, .type = x->type, .operands = {x, y, addend}});
}

// A conjunction is a list, ((a and b) and c), in which no term comes twice. So it is as long as it has
// distinct terms, however often its parts were shared.
Exprs expr_conjuncts(const Expr *x) {
  int count = 1;
  for (const Expr *rest = x; rest->opcode == EXPR_AND; rest = rest->operands[0])
    count++;
  Exprs terms = {NEW(x->pool->arena, const Expr *, count), count};
  for (; --count; x = x->operands[0])
    terms.at[count] = x->operands[1];
  terms.at[0] = x;
  return terms;
}

static bool has_conjunct(const Expr *x, const Expr *conjunct) {
  while (x->opcode == EXPR_AND && x->operands[1] != conjunct)
    x = x->operands[0];
  return x->opcode == EXPR_AND || x == conjunct;
}

const Expr *expr_and(const Expr *x, const Expr *y) {
  if (y->opcode == EXPR_AND)
    return expr_and(expr_and(x, y->operands[0]), y->operands[1]);
  return has_conjunct(x, y) ? x : fold_binary(EXPR_AND, x, y);
}

const Expr *expr_not(const Expr *x) { return expr_with(EXPR_XOR, x, -1); }

// x where the condition holds and zero elsewhere, if a guard on a read can say so.
static const Expr *zero_unless(const Expr *condition, const Expr *x) {
  if (x->opcode == EXPR_READ)
    return expr_read(x->value, x->index, expr_and(x->operands[0], condition));
  const Expr *inner = x->opcode == EXPR_CONVERT ? zero_unless(condition, x->operands[0]) : nullptr;
  return inner ? expr_cast(EXPR_CONVERT, inner, x->type) : nullptr;
}

const Expr *expr_select(const Expr *condition, const Expr *x, const Expr *y) {
  if (is_constant(condition) || x == y)
    return condition->integer ? x : y;
  if (condition->opcode == EXPR_XOR && expr_is_true(condition->operands[1]))
    return expr_select(condition->operands[0], y, x);
  if (x->opcode == EXPR_SELECT && x->operands[0] == condition)
    return expr_select(condition, x->operands[1], y);
  if (y->opcode == EXPR_SELECT && y->operands[0] == condition)
    return expr_select(condition, x, y->operands[2]);
  if (y->opcode == EXPR_SELECT && y->operands[0] == expr_not(condition))
    return expr_select(condition, x, y->operands[1]);
  if (is_bool(x) && is_constant(x) && is_constant(y))
    return x->integer ? condition : expr_not(condition);
  // A guard that waits for other loads would delay this one.
  bool on_indices = true;
  Exprs conjuncts = expr_is(y, 0) ? expr_conjuncts(condition) : (Exprs){};
  for (int i = 0; i < conjuncts.count; i++)
    on_indices &= conjuncts.at[i]->opcode == EXPR_NONNEGATIVE;
  const Expr *guarded = conjuncts.count && on_indices ? zero_unless(condition, x) : nullptr;
  return guarded
             ? guarded
             : make(x->pool, (Expr){.opcode = EXPR_SELECT, .type = x->type, .operands = {condition, x, y}});
}

// Padding selects in the storage type. Widening each side lets it fold with what narrowed it.
static const Expr *widened_select(const Expr *x, MlirType type) {
  const Expr *known = table_get(&x->pool->widened, x);
  if (!known || !same_type(known->type, type)) {
    const Expr *first = expr_convert(x->operands[1], type), *second = expr_convert(x->operands[2], type);
    known = expr_select(x->operands[0], first, second);
    table_put(&x->pool->widened, x, known);
  }
  return known;
}

static const Expr *fold_conversion(Opcode opcode, const Expr *x, MlirType type) {
  bool from_real = type_is_float(x->type), to_real = type_is_float(type);
  if (is_constant(x))
    return of_constants(opcode, type, x, x);
  if (widened_bool(x) && !same_type(type, x->pool->i1))
    return expr_convert(widened_bool(x), type);
  if (x->opcode == EXPR_CONVERT && from_real && to_real && type_is_float(x->operands[0]->type))
    return expr_convert(x->operands[0], type);
  if (x->opcode == EXPR_CONVERT && from_real && to_real && type_bits(type) > type_bits(x->type))
    return expr_cast(EXPR_CONVERT, x->operands[0], type);
  if (x->opcode == EXPR_INDEX && opcode == EXPR_CONVERT && !to_real)
    return index_if_it_fits(x->index, type);
  if (x->opcode == EXPR_SELECT && from_real && to_real && type_bits(type) > type_bits(x->type))
    return widened_select(x, type);
  return nullptr;
}

bool is_narrow_float(MlirType type) { return type_is_float(type) && type_bits(type) <= 16; }

// Whether x converts an integer that `type` holds exactly.
static bool is_small_whole_number(const Expr *x, MlirType type) {
  if (x->opcode != EXPR_CONVERT || type_is_float(x->operands[0]->type))
    return widened_bool(x);
  Range range = expr_range(x->operands[0]);
  int64_t most = exact_integers_of(type);
  return -most <= range.low && range.high <= most;
}

const Expr *expr_narrow(const Expr *x, MlirType type, MlirValue tensor) {
  ExprPool *pool = x->pool;
  if (!type_is_float(x->type) || is_narrow_float(x->type))
    x = expr_convert(x, pool->f32);
  const Expr *const *operands = x->operands;
  if (is_constant(x))
    return expr_real(pool, type, rounded_to(type, x->real));
  if (x->opcode == EXPR_CONVERT && same_type(operands[0]->type, type))
    return operands[0];
  if (x->opcode == EXPR_SELECT && is_constant(operands[1]) && is_constant(operands[2]))
    return expr_select(operands[0], expr_narrow(operands[1], type, tensor),
                       expr_narrow(operands[2], type, tensor));
  if (type_bits(type) > 8 && is_small_whole_number(x, type))
    return expr_cast(x->opcode, operands[0], type);
  return make(pool, (Expr){.opcode = EXPR_NARROW, .type = type, .operands = {x}, .value = tensor});
}

const Expr *expr_cast(Opcode opcode, const Expr *x, MlirType type) {
  if (same_type(x->type, type))
    return x;
  bool converts = opcode != EXPR_BITCAST;
  if (!converts && x->opcode == EXPR_BITCAST)
    return expr_cast(opcode, x->operands[0], type);
  if (converts && type_is_float(type) && type_bits(type) <= 8)
    return expr_narrow(type_is_float(x->type) ? x : expr_cast(opcode, x, x->pool->f32), type, (MlirValue){});
  const Expr *folded = converts ? fold_conversion(opcode, x, type) : nullptr;
  return folded ? folded : make(x->pool, (Expr){.opcode = opcode, .type = type, .operands = {x}});
}

const Expr *expr_convert(const Expr *x, MlirType type) {
  return expr_cast(is_bool(x) ? EXPR_CONVERT_UNSIGNED : EXPR_CONVERT, x, type);
}

const Expr *expr_rebuild(const Expr *original, const Expr *const operands[3], const Index *index) {
  Opcode opcode = original->opcode;
  switch (opcode) {
  case EXPR_CONSTANT:
  case EXPR_ARGUMENT:
  case EXPR_VALUE: return original;
  case EXPR_INDEX: return expr_index(index, original->type);
  case EXPR_NONNEGATIVE: return expr_nonnegative(index);
  case EXPR_READ: return expr_read(original->value, index, operands[0]);
  case EXPR_SERIAL: return expr_serial((Opcode)original->integer, original->index, operands[0]);
  case EXPR_REDUCTION: return expr_reduction((Opcode)original->integer, operands[0]);
  case EXPR_PREFIX: return expr_prefix((Opcode)original->integer, operands[0]);
  case EXPR_SORTED: return expr_sorted(operands[0]);
  case EXPR_SELECT: return expr_select(operands[0], operands[1], operands[2]);
  case EXPR_FMA: return expr_fma(operands[0], operands[1], operands[2]);
  case EXPR_NARROW: return expr_narrow(operands[0], original->type, original->value);
  case EXPR_CONVERT:
  case EXPR_CONVERT_UNSIGNED:
  case EXPR_BITCAST: return expr_cast(opcode, operands[0], original->type);
  default:
    return opcodes[opcode].arity == 1 ? expr_unary(opcode, operands[0])
                                      : expr_binary(opcode, operands[0], operands[1]);
  }
}

Range expr_range(const Expr *x) {
  if (is_constant(x))
    return (Range){x->integer, x->integer};
  if (x->opcode == EXPR_INDEX)
    return x->index->range;
  return is_choice(x->opcode) || may_be_field(x->opcode) ? x->range : type_range(x->type);
}

const Index *index_of_expr(const Expr *x, Range range) {
  if (is_constant(x))
    return index_constant(&x->pool->indices, x->integer);
  Range known = expr_range(x);
  return index_symbol(&x->pool->indices, x, x->uses,
                      (Range){larger(known.low, range.low), smaller(known.high, range.high)});
}

const Index *index_clamped(const Expr *x, Range range) {
  Range known = expr_range(x);
  if (known.low < range.low)
    x = expr_binary(EXPR_MAXIMUM, x, expr_integer(x->pool, x->type, range.low));
  if (known.high > range.high)
    x = expr_binary(EXPR_MINIMUM, x, expr_integer(x->pool, x->type, range.high));
  return x->opcode == EXPR_INDEX ? x->index : index_of_expr(x, range);
}
