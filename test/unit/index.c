// Index maps against plain integer arithmetic, at every point of a small domain.
#include "layout/index.h"

#include "support/numbers.h"
#include "test/unit/dice.h"

enum { ROUNDS = 4000, STEPS = 14, VARIABLES = 3, MAX_POINTS = 48 * 6 * 2, MAX_RANK = 4 };

static const int divisors[] = {2, 2, 3, 4, 4, 5, 6, 8, 12, 16, 24};
static const int factors[] = {-8, -2, -1, 1, 1, 2, 3, 4, 6, 8, 12, 16, 24, 48};

typedef struct {
  Dice dice;
  IndexPool pool;
  Range ranges[VARIABLES];
  int points;
} Domain;

// An index, and what the same steps give in plain arithmetic.
typedef struct {
  const Index *index;
  int64_t values[MAX_POINTS];
} Sample;

static int64_t extent_of(Range range) { return range.high - range.low + 1; }

static void point_at(const Domain *domain, int64_t point, int64_t out[VARIABLE_COUNT]) {
  for (int v = 0; v < VARIABLES; point /= extent_of(domain->ranges[v++]))
    out[v] = domain->ranges[v].low + (point % extent_of(domain->ranges[v]));
}

static Domain random_domain(Arena *arena, int seed) {
  static const int extents[] = {7, 12, 16, 24, 30, 48};
  Domain domain = {.dice = {seed}, .pool = index_pool(arena), .points = 1};
  int sizes[] = {PICK(&domain.dice, extents), roll(&domain.dice, 1, 6), 2};
  for (int v = 0; v < VARIABLES; v++) {
    int low = roll(&domain.dice, 0, 3) ? 0 : roll(&domain.dice, -9, 9);
    domain.ranges[v] = (Range){low, low + sizes[v] - 1};
    domain.points *= sizes[v];
  }
  return domain;
}

static void sample_variable(Domain *domain, int variable, Sample *out) {
  out->index = index_variable(&domain->pool, variable, domain->ranges[variable]);
  for (int64_t point = 0, at[VARIABLE_COUNT]; point < domain->points; point++) {
    point_at(domain, point, at);
    out->values[point] = at[variable];
  }
}

static const Index *replace_first_variable(void *replacement, const Term *term) {
  return term->number == 0 ? replacement : index_of_term(((const Index *)replacement)->pool, term);
}

// x, with y wrapped into the range of the first variable and put in its place.
static void sample_substitution(const Domain *domain, const Sample *x, const Sample *y, Sample *out) {
  int64_t extent = extent_of(domain->ranges[0]);
  const Index *wrapped = index_plus(index_mod(y->index, extent), domain->ranges[0].low);
  out->index = index_substitute(x->index, replace_first_variable, (void *)wrapped);
  for (int point = 0; point < domain->points; point++)
    out->values[point] = x->values[point - (point % extent) + floor_mod(y->values[point], extent)];
}

typedef enum { ADD, PLUS, SCALE, DIV, MOD, DIGIT, SWAP_DIGITS, SUBSTITUTE } Step;

static void sample_step(Domain *domain, const Sample *x, const Sample *y, Sample *out) {
  Step step = roll(&domain->dice, ADD, SUBSTITUTE);
  int64_t f = PICK(&domain->dice, factors), d = PICK(&domain->dice, divisors),
          e = PICK(&domain->dice, divisors);
  const Index *i = x->index;
  switch (step) {
  case ADD: out->index = index_add_scaled(i, y->index, f); break;
  case PLUS: out->index = index_plus(i, f + 1); break;
  case SCALE: out->index = index_scale(i, f); break;
  case DIV: out->index = index_div(i, d); break;
  case MOD: out->index = index_mod(i, d); break;
  case DIGIT: out->index = index_add_scaled(index_mod(i, d), index_digit(y->index, d, e), d); break;
  case SWAP_DIGITS: out->index = index_add_scaled(index_div(i, d), index_mod(i, d), e); break;
  case SUBSTITUTE: sample_substitution(domain, x, y, out); return;
  }
  for (int point = 0; point < domain->points; point++) {
    int64_t a = x->values[point], b = y->values[point], high = floor_div(a, d), low = floor_mod(a, d);
    out->values[point] = (int64_t[]){[ADD] = a + (f * b),
                                     [PLUS] = a + f + 1,
                                     [SCALE] = a * f,
                                     [DIV] = high,
                                     [MOD] = low,
                                     [DIGIT] = low + (d * floor_mod(floor_div(b, d), e)),
                                     [SWAP_DIGITS] = high + (e * low)}[step];
  }
}

// Emitters rely on this when they divide without a sign.
static void assert_dividends_nonnegative(const Index *x) {
  for (int i = 0; i < x->count; i++) {
    const Index *dividend = x->summands[i].term->operand;
    if (dividend) {
      assert_true(dividend->range.low >= 0);
      assert_dividends_nonnegative(dividend);
    }
  }
}

static void check_sample(const Domain *domain, const Sample *sample, int seed) {
  const Index *x = sample->index, *sign = index_same_sign(x);
  int64_t alignment = index_alignment(x), at[VARIABLE_COUNT];
  assert_dividends_nonnegative(x);
  for (int point = 0; point < domain->points; point++) {
    point_at(domain, point, at);
    int64_t value = sample->values[point];
    const char *fault = nullptr;
    if (index_evaluate(x, at) != value)
      fault = "value";
    else if (value < x->range.low || value > x->range.high)
      fault = "range";
    else if ((index_evaluate(sign, at) < 0) != (value < 0))
      fault = "sign";
    else if (alignment ? value % alignment : value)
      fault = "alignment";
    if (fault)
      fail_msg("seed %d, point %d: wrong %s", seed, point, fault);
  }
}

static void random_chains_agree_with_arithmetic(void **) {
  for (int seed = 0; seed < ROUNDS; seed++) {
    Arena arena = {};
    Domain domain = random_domain(&arena, seed);
    Sample *samples = NEW(&arena, Sample, STEPS);
    for (int v = 0; v < VARIABLES; v++)
      sample_variable(&domain, v, &samples[VARIABLES - 1 - v]);
    for (int i = VARIABLES; i < STEPS; i++) {
      const Sample *recent = &samples[i - roll(&domain.dice, 1, 2)];
      sample_step(&domain, recent, roll(&domain.dice, 0, 2) ? &samples[roll(&domain.dice, 0, i - 1)] : recent,
                  &samples[i]);
      check_sample(&domain, &samples[i], seed);
    }
    arena_free(&arena);
  }
}

static void reshapes_become_strides(void **) {
  Arena arena = {};
  IndexPool pool = index_pool(&arena);
  const Index *m = index_variable(&pool, AXIS_M, (Range){0, 9}),
              *n = index_variable(&pool, AXIS_N, (Range){0, 199}), *flat = index_add_scaled(n, m, 200);
  assert_ptr_equal(index_div(flat, 200), m);
  assert_ptr_equal(index_mod(flat, 200), n);
  assert_ptr_equal(index_mod(flat, 8), index_mod(n, 8));
  assert_ptr_equal(index_add_scaled(index_mod(n, 8), index_div(n, 8), 8), n);
  assert_ptr_equal(index_part(flat, USES(AXIS_N)), n);
  assert_ptr_equal(index_same_sign(index_plus(flat, -600)), index_plus(m, -3));
  arena_free(&arena);
}

// Fastest axis first.
typedef struct {
  int64_t extents[MAX_RANK];
} Shape;

static Shape random_shape(Dice *dice) {
  static const int primes[] = {2, 2, 2, 3, 3, 5};
  Shape shape = {{1, 1, 1, 1}};
  for (int i = 0; i < COUNT(primes); i++)
    shape.extents[roll(dice, 0, MAX_RANK - 1)] *= primes[i];
  return shape;
}

enum { SHAPE_ELEMENTS = 360 };

// Cuts `flat` into the coordinates of a shape, and gives each its stride.
static const Index *restride(const Index *flat, Shape shape, const int64_t strides[MAX_RANK]) {
  const Index *sum = index_constant(flat->pool, 0);
  for (int64_t i = 0, weight = 1; i < MAX_RANK; weight *= shape.extents[i++])
    sum = index_add_scaled(sum, index_digit(flat, weight, shape.extents[i]), strides[i]);
  return sum;
}

static const Index *reshape(const Index *flat, Shape shape) {
  const int64_t *e = shape.extents;
  return restride(flat, shape, (int64_t[]){1, e[0], e[0] * e[1], e[0] * e[1] * e[2]});
}

static void any_chain_of_reshapes_is_the_same_pointer(void **) {
  for (int seed = 0; seed < ROUNDS; seed++) {
    Arena arena = {};
    Dice dice = {seed};
    IndexPool pool = index_pool(&arena);
    Shape shape = random_shape(&dice);
    const Index *flat = index_constant(&pool, 0);
    for (int axis = 0; axis < MAX_RANK; axis++)
      flat = index_add_scaled(index_variable(&pool, axis, (Range){0, shape.extents[axis] - 1}), flat,
                              shape.extents[axis]);
    if (reshape(reshape(flat, random_shape(&dice)), random_shape(&dice)) != flat)
      fail_msg("seed %d", seed);
    arena_free(&arena);
  }
}

// Places a tensor in a larger one: transposed, partly reversed, and with a margin on some axes. Unless it is
// `tidy`, the strides may be anything.
static const Index *random_placement(Dice *dice, const Index *x, bool tidy) {
  Shape shape = random_shape(dice);
  int order[MAX_RANK];
  shuffle_order(dice, order, MAX_RANK);
  int64_t strides[MAX_RANK], start = 0, stride = roll(dice, 1, 2);
  for (int i = 0; i < MAX_RANK; i++) {
    int64_t extent = shape.extents[order[i]], before = roll(dice, 0, 1), reversed = roll(dice, 0, 3) == 0;
    strides[order[i]] = reversed ? -stride : stride;
    start += stride * (before + (reversed ? extent - 1 : 0));
    stride = (stride * (before + extent)) + (tidy ? 0 : roll(dice, -1, 1) * (stride > 1));
  }
  return index_plus(restride(x, shape, strides), start - (tidy ? 0 : roll(dice, 0, 40)));
}

static void check_inverse(Arena *arena, const Index *map, const Inverse *inverse, Range targets, int seed) {
  int64_t *source = NEW(arena, int64_t, extent_of(targets)), at[VARIABLE_COUNT] = {}; // one more than x
  for (at[AXIS_M] = 0; at[AXIS_M] < SHAPE_ELEMENTS; at[AXIS_M]++) {
    int64_t *slot = &source[index_evaluate(map, at) - targets.low];
    assert_int_equal(*slot, 0);
    *slot = at[AXIS_M] + 1;
  }
  for (at[AXIS_N] = targets.low; at[AXIS_N] <= targets.high; at[AXIS_N]++) {
    bool solved = true;
    for (int i = 0; i < inverse->condition_count; i++)
      solved &= index_evaluate(inverse->conditions[i], at) >= 0;
    int64_t expected = source[at[AXIS_N] - targets.low];
    if (solved != (expected > 0) || (solved && index_evaluate(inverse->index, at) != expected - 1))
      fail_msg("seed %d, target %ld", seed, (long)at[AXIS_N]);
  }
}

static void an_inverse_is_right_exactly_where_its_conditions_hold(void **) {
  for (int seed = 0; seed < ROUNDS; seed++) {
    Arena arena = {};
    Dice dice = {seed};
    IndexPool pool = index_pool(&arena);
    bool tidy = seed % 2;
    const Index *map =
        random_placement(&dice, index_variable(&pool, AXIS_M, (Range){0, SHAPE_ELEMENTS - 1}), tidy);
    Range targets = {map->range.low - 9, map->range.high + 9};
    Inverse inverse;
    if (index_invert(map, SHAPE_ELEMENTS, index_variable(&pool, AXIS_N, targets), &inverse))
      check_inverse(&arena, map, &inverse, targets, seed);
    else if (tidy)
      fail_msg("seed %d: no inverse", seed);
    arena_free(&arena);
  }
}

// Rows of `width` columns, each written as stride * step + phase.
static void check_phases(int64_t width, int64_t stride) {
  enum { ROWS = 3 };
  Arena arena = {};
  IndexPool pool = index_pool(&arena);
  int64_t steps = (width + stride - 1) / stride, count = stride * ROWS * steps, at[VARIABLE_COUNT] = {};
  const Index *x = index_variable(&pool, AXIS_M, (Range){0, count - 1}),
              *y = index_variable(&pool, AXIS_N, (Range){0, (ROWS * width) - 1});
  const Index *column = index_add_scaled(index_div(x, ROWS * steps), index_mod(x, steps), stride);
  const Index *map = index_add_scaled(column, index_digit(x, steps, ROWS), width),
              *room = index_plus(index_scale(column, -1), width - 1);
  Inverse inverse;
  assert_int_equal(index_invert_within(map, count, (Indices){}, y, &inverse), width % stride == 0);
  assert_true(index_invert_within(map, count, (Indices){&room, 1}, y, &inverse));
  for (; at[AXIS_M] < count; at[AXIS_M]++) {
    at[AXIS_N] = index_evaluate(map, at);
    if (index_evaluate(room, at) >= 0)
      assert_int_equal(index_evaluate(inverse.index, at), at[AXIS_M]);
  }
  arena_free(&arena);
}

static void bounds_can_make_a_map_invertible(void **) {
  for (int64_t stride = 2; stride <= 4; stride++)
    for (int64_t width = stride + 1; width <= 12; width++)
      check_phases(width, stride);
}

static void a_map_that_loses_something_has_no_inverse(void **) {
  Arena arena = {};
  IndexPool pool = index_pool(&arena);
  const Index *x = index_variable(&pool, AXIS_M, (Range){0, 23}),
              *y = index_variable(&pool, AXIS_N, (Range){0, 99});
  const Index *maps[] = {
      index_div(x, 2),
      index_mod(x, 6),
      index_add(index_div(x, 4), index_mod(x, 4)),
      index_constant(&pool, 3),
      index_symbol(&pool, x, 0, x->range),
      index_variable(&pool, AXIS_M, (Range){4, 23}),
      index_add_scaled(index_mod(x, 4), index_div(index_variable(&pool, AXIS_K, x->range), 4), 4)};
  for (int i = 0; i < COUNT(maps); i++)
    if (index_invert(maps[i], 24, y, &(Inverse){}))
      fail_msg("map %d", i);
  arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_chains_agree_with_arithmetic),
      cmocka_unit_test(reshapes_become_strides),
      cmocka_unit_test(any_chain_of_reshapes_is_the_same_pointer),
      cmocka_unit_test(an_inverse_is_right_exactly_where_its_conditions_hold),
      cmocka_unit_test(bounds_can_make_a_map_invertible),
      cmocka_unit_test(a_map_that_loses_something_has_no_inverse),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
