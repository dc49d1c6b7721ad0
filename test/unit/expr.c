// Folding never changes a value: random expressions against the same steps on plain numbers.
#include "scalar/rewrite.h"

#include "test/unit/dice.h"
#include "test/unit/workbench.h"

#include <math.h>

// A point is a value of m and one of n. Tensors have an element for each point.
enum { ROUNDS = 600, STEPS = 80, M_EXTENT = 12, N_EXTENT = 4, POINTS = M_EXTENT * N_EXTENT };

// A double holds an f32, an i8, an i32 and an i1, whose true is -1.
static double wrapped(int64_t value, MlirType type) {
  int unused = 64 - type_bits(type);
  return (double)((int64_t)((uint64_t)value << unused) >> unused);
}

static double tensor_element(MlirType type, int64_t position) {
  static const double reals[] = {0, 1, -1, 2.5, -0.75, 3, 100, INFINITY, -INFINITY, NAN, 0.5};
  static const int32_t integers[] = {0, 1, -1, 2, 5, -7, 11, 127, -128, 300, INT32_MAX, INT32_MIN, 3};
  return type_is_float(type) ? reals[position % COUNT(reals)]
                             : wrapped(integers[position % COUNT(integers)], type);
}

static double apply_to_reals(Opcode opcode, double a, double b, bool *defined) {
  switch (opcode) {
  case EXPR_ADD: return a + b;
  case EXPR_SUBTRACT: return a - b;
  case EXPR_MULTIPLY: return a * b;
  case EXPR_DIVIDE: *defined &= b != 0; return a / b; // folding does not keep the sign of zero
  case EXPR_MAXIMUM: return isnan(a) || isnan(b) ? NAN : fmax(a, b);
  case EXPR_MINIMUM: return isnan(a) || isnan(b) ? NAN : fmin(a, b);
  case EXPR_MAXIMUM_NUMBER: return fmax(a, b);
  case EXPR_MINIMUM_NUMBER: return fmin(a, b);
  case EXPR_NEGATE: return -a;
  case EXPR_ABS: return fabs(a);
  case EXPR_FLOOR: return floor(a);
  case EXPR_CEIL: return ceil(a);
  case EXPR_ROUND: return rint(a);
  default: *defined = false; return 0;
  }
}

static int64_t apply_to_integers(Opcode opcode, int bits, int64_t a, int64_t b, bool *defined) {
  bool shifts = opcode >= EXPR_SHIFT_LEFT && opcode <= EXPR_SHIFT_RIGHT_UNSIGNED;
  *defined &= shifts ? b >= 0 && b < bits : opcode != EXPR_DIVIDE || b > 0 || b < -1;
  switch (*defined ? opcode : OPCODE_COUNT) {
  case EXPR_ADD: return a + b;
  case EXPR_SUBTRACT: return a - b;
  case EXPR_MULTIPLY: return a * b;
  case EXPR_DIVIDE: return a / b;
  case EXPR_MAXIMUM: return a > b ? a : b;
  case EXPR_MINIMUM: return a < b ? a : b;
  case EXPR_AND: return a & b;
  case EXPR_OR: return a | b;
  case EXPR_XOR: return a ^ b;
  case EXPR_SHIFT_LEFT: return a * ((int64_t)1 << b);
  case EXPR_SHIFT_RIGHT: return a >> b;
  case EXPR_SHIFT_RIGHT_UNSIGNED: return (a & (((int64_t)1 << bits) - 1)) >> b;
  default: *defined = false; return 0;
  }
}

// One step, from operands of type `from`. Clears `defined` if the step has no one right answer.
static double apply(Opcode opcode, MlirType from, MlirType to, const double x[3], bool *defined) {
  double a = x[0], b = x[1];
  switch (opcode) {
  case EXPR_FMA: *defined &= type_is_float(from); return fmaf((float)a, (float)b, (float)x[2]);
  case EXPR_SELECT: return a != 0 ? b : x[2];
  case EXPR_EQUAL: return -(a == b);
  case EXPR_GREATER: return -(a > b);
  case EXPR_GREATER_EQUAL: return -(a >= b);
  case EXPR_CONVERT_UNSIGNED: a += a < 0 ? ldexp(1, type_bits(from)) : 0; [[fallthrough]];
  case EXPR_CONVERT:
    if (type_is_float(to))
      return (float)a;
    *defined &= !type_is_float(from) || fabs(a) < ldexp(1, type_bits(to) - 1);
    return *defined ? wrapped((int64_t)a, to) : 0;
  default:
    return type_is_float(to)
               ? (float)apply_to_reals(opcode, a, b, defined)
               : wrapped(apply_to_integers(opcode, type_bits(to), (int64_t)a, (int64_t)b, defined), to);
  }
}

static double evaluate(const Expr *x, int point);

static const Index *leaf_at(void *point, const Term *term) {
  const Index *at = point;
  int number = (int)at->constant;
  int64_t value = term->number == AXIS_M ? number % M_EXTENT : number / M_EXTENT;
  if (term->symbol)
    value = (int64_t)evaluate(term->symbol, number);
  assert_true(term->range.low <= value && value <= term->range.high);
  return index_constant(at->pool, value);
}

static int64_t index_at(const Index *index, int point) {
  return index_substitute(index, leaf_at, (void *)index_constant(index->pool, point))->constant;
}

static double evaluate(const Expr *x, int point) {
  double operands[3] = {};
  for (int i = 0; i < opcodes[x->opcode].arity; i++)
    operands[i] = evaluate(x->operands[i], point);
  bool defined = true;
  switch (x->opcode) {
  case EXPR_CONSTANT: return type_is_float(x->type) ? x->real : (double)x->integer;
  case EXPR_INDEX: return wrapped(index_at(x->index, point), x->type);
  case EXPR_NONNEGATIVE: return -(index_at(x->index, point) >= 0);
  case EXPR_READ: return operands[0] != 0 ? tensor_element(x->type, index_at(x->index, point)) : 0;
  default: return apply(x->opcode, x->operands[0]->type, x->type, operands, &defined);
  }
}

// An expression, and what its steps give without folding.
typedef struct {
  const Expr *expr;
  double values[POINTS];
} Sample;

typedef struct {
  Dice dice;
  ExprPool *pool;
  MlirValue tensors[4]; // one of each type
  const Index *m, *n;
  Sample samples[STEPS];
  int count;
} Round;

static MlirType random_type(Round *r) { return element_type(type_of(PICK(&r->dice, r->tensors))); }

static Sample leaf(const Expr *x) {
  Sample sample = {.expr = x};
  for (int point = 0; point < POINTS; point++)
    sample.values[point] = evaluate(x, point);
  return sample;
}

// Mostly an earlier sample, and else a constant.
static Sample operand(Round *r, MlirType type) {
  for (int tries = roll(&r->dice, 0, 2) ? 8 : 0; tries; tries--) {
    const Sample *sample = &r->samples[roll(&r->dice, 0, r->count - 1)];
    if (same_type(sample->expr->type, type))
      return *sample;
  }
  double value = tensor_element(type, roll(&r->dice, 0, 1) ? roll(&r->dice, 0, 2) : roll(&r->dice, 0, 12));
  return leaf(type_is_float(type) ? expr_real(r->pool, type, value)
                                  : expr_integer(r->pool, type, (int64_t)value));
}

// False if the step makes no sense.
static bool random_step(Round *r, Sample *out) {
  Opcode opcode = roll(&r->dice, 0, 5) ? roll(&r->dice, EXPR_SELECT, EXPR_ROUND) : EXPR_SELECT;
  bool converts = opcode == EXPR_CONVERT || opcode == EXPR_CONVERT_UNSIGNED;
  bool compares = opcode >= EXPR_EQUAL && opcode <= EXPR_GREATER_EQUAL;
  MlirType from = random_type(r), to = compares ? r->pool->i1 : from;
  if (converts)
    to = random_type(r);
  Sample x[] = {operand(r, opcode == EXPR_SELECT ? r->pool->i1 : from), operand(r, from), operand(r, from)};
  bool defined = opcode != EXPR_CONVERT_UNSIGNED || !type_is_float(from);
  for (int point = 0; point < POINTS; point++)
    out->values[point] = apply(
        opcode, from, to, (double[]){x[0].values[point], x[1].values[point], x[2].values[point]}, &defined);
  if (!defined || (converts && same_type(from, to)))
    return false;
  out->expr = expr_rebuild(&(Expr){.opcode = opcode, .type = to},
                           (const Expr *[]){x[0].expr, x[1].expr, x[2].expr}, nullptr);
  return true;
}

// An integer that went through an index, as a gather's row does.
static Sample clamped_step(Round *r) {
  Sample sample = operand(r, r->pool->i32);
  Range range = {roll(&r->dice, -2, 2), roll(&r->dice, 3, 20)};
  sample.expr = expr_index(index_clamped(sample.expr, range), r->pool->i32);
  for (int point = 0; point < POINTS; point++)
    sample.values[point] = fmin(fmax(sample.values[point], (double)range.low), (double)range.high);
  return sample;
}

static void start_round(Round *r) {
  const Index *flat = index_add_scaled(r->m, r->n, M_EXTENT);
  const Index *indices[] = {r->m, r->n, index_div(flat, 5), index_subtract(index_mod(r->m, 4), r->n)};
  r->count = 0;
  for (int i = 0; i < COUNT(indices); i++) {
    r->samples[r->count++] = leaf(expr_index(indices[i], r->pool->i32));
    r->samples[r->count++] = leaf(expr_below(indices[i], roll(&r->dice, 1, 3)));
    r->samples[r->count++] =
        leaf(expr_read(r->tensors[i], roll(&r->dice, 0, 1) ? flat : r->n, expr_bool(r->pool, true)));
  }
}

static bool same_number(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static bool has_its_values(Round *, const Sample *sample) {
  bool same = true;
  for (int point = 0; point < POINTS; point++)
    same &= same_number(evaluate(sample->expr, point), sample->values[point]);
  return same;
}

static bool survives_substitution(Round *r, const Sample *sample) {
  const Expr *mirrored =
      expr_substitute(sample->expr, AXIS_N, index_plus(index_scale(r->n, -1), N_EXTENT - 1));
  int point = roll(&r->dice, 0, POINTS - 1), m = point % M_EXTENT, n = point / M_EXTENT;
  const Expr *fixed = expr_substitute(sample->expr, AXIS_M, index_constant(r->m->pool, m));
  return same_number(evaluate(mirrored, m + ((N_EXTENT - 1 - n) * M_EXTENT)), sample->values[point]) &&
         same_number(evaluate(fixed, n * M_EXTENT), sample->values[point]);
}

static bool lies_within_its_bounds(Round *r, const Sample *sample) {
  if (type_is_float(sample->expr->type))
    return true;
  int first = roll(&r->dice, 0, M_EXTENT - 1), last = roll(&r->dice, first, M_EXTENT - 1);
  const Index *ends[] = {index_constant(r->m->pool, first), index_constant(r->m->pool, last)};
  const Expr *low = expr_bound(sample->expr, AXIS_M, ends, EXPR_MINIMUM),
             *high = expr_bound(sample->expr, AXIS_M, ends, EXPR_MAXIMUM);
  Range range = expr_range(sample->expr);
  bool within = true;
  for (int point = 0; point < POINTS; point++) {
    double value = sample->values[point];
    int m = point % M_EXTENT;
    within &= (double)range.low <= value && value <= (double)range.high;
    if (first <= m && m <= last)
      within &= (!low || evaluate(low, point - m) <= value) && (!high || value <= evaluate(high, point - m));
  }
  return within;
}

static void check_random_expressions(Workbench *bench, bool (*law)(Round *, const Sample *)) {
  static const char *const types[] = {"i1", "i8", "i32", "f32"};
  Round *r = NEW(&bench->arena, Round, 1);
  r->pool = bench->pool;
  r->m = index_variable(&r->pool->indices, AXIS_M, (Range){0, M_EXTENT - 1});
  r->n = index_variable(&r->pool->indices, AXIS_N, (Range){0, N_EXTENT - 1});
  for (int i = 0; i < COUNT(types); i++)
    r->tensors[i] = workbench_tensor(bench, types[i], POINTS);
  for (int seed = 0; seed < ROUNDS; seed++) {
    r->dice = (Dice){seed};
    for (start_round(r); r->count < STEPS; r->count++) {
      Sample sample = clamped_step(r);
      while (r->count % 16 && !random_step(r, &sample))
        continue;
      if (!law(r, &sample))
        fail_msg("seed %d, step %d: %s", seed, r->count, opcodes[sample.expr->opcode].name);
      r->samples[r->count] = sample;
    }
  }
}

static void folding_keeps_values(void **state) { check_random_expressions(*state, has_its_values); }
static void substitution_keeps_values(void **state) {
  check_random_expressions(*state, survives_substitution);
}
static void ranges_and_bounds_hold(void **state) { check_random_expressions(*state, lies_within_its_bounds); }

static void two_spellings_of_a_mask_are_one_pointer(void **state) {
  ExprPool *pool = ((Workbench *)*state)->pool;
  const Expr *i = expr_index(index_variable(&pool->indices, AXIS_M, (Range){0, 63}), pool->i32),
             *j = expr_index(index_variable(&pool->indices, AXIS_J, (Range){0, 63}), pool->i32);
  const Expr *hidden = expr_convert(expr_binary(EXPR_GREATER, j, i), pool->f32);
  assert_ptr_equal(expr_with(EXPR_EQUAL, expr_with(EXPR_MULTIPLY, hidden, -1e9), 0),
                   expr_binary(EXPR_GREATER_EQUAL, i, j));
}

static void a_band_is_bounded_by_its_last_row(void **state) {
  ExprPool *pool = ((Workbench *)*state)->pool;
  const Index *m = index_variable(&pool->indices, AXIS_M, (Range){0, 63}),
              *ends[] = {index_constant(&pool->indices, 16), index_constant(&pool->indices, 31)};
  const Expr *last_key = expr_with(EXPR_MINIMUM, expr_index(index_plus(m, 100), pool->i32), 150);
  assert_true(expr_is(expr_bound(last_key, AXIS_M, ends, EXPR_MAXIMUM), 131));
  assert_true(expr_is(expr_bound(last_key, AXIS_M, ends, EXPR_MINIMUM), 116));
}

static void a_promised_end_outlives_substitution(void **state) {
  ExprPool *pool = ((Workbench *)*state)->pool;
  const Index *m = index_variable(&pool->indices, AXIS_M, (Range){0, 63}),
              *n = index_variable(&pool->indices, AXIS_N, (Range){0, 63});
  const Expr *distance = expr_index(index_plus(m, -10), pool->i32);
  Range from_zero = index_with(index_of_expr(distance, (Range){0, INT64_MAX}), AXIS_M, n)->range,
        to_zero = index_with(index_of_expr(distance, (Range){INT64_MIN, 0}), AXIS_M, n)->range;
  assert_int_equal(from_zero.low, 0);
  assert_int_equal(from_zero.high, 53);
  assert_int_equal(to_zero.low, -10);
  assert_int_equal(to_zero.high, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(folding_keeps_values),
      cmocka_unit_test(substitution_keeps_values),
      cmocka_unit_test(ranges_and_bounds_hold),
      cmocka_unit_test(two_spellings_of_a_mask_are_one_pointer),
      cmocka_unit_test(a_band_is_bounded_by_its_last_row),
      cmocka_unit_test(a_promised_end_outlives_substitution),
  };
  return cmocka_run_group_tests(tests, workbench_open, workbench_close);
}
