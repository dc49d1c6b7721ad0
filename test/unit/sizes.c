// Indices with sizes, and the formulas that the host gets for them, against plain arithmetic.
#include "layout/sizes.h"

#include "runtime/formula.h"
#include "support/numbers.h"
#include "test/unit/dice.h"

enum { ROUNDS = 3000, STEPS = 10, MOST = 9, PLACES = 40 };

typedef struct {
  const Index *index;
  int64_t value;
} Sample;

static Sample combined(Dice *dice, Sample x, Sample y, Sample size) {
  int64_t number = roll(dice, 2, 8), quotient = floor_div(x.value, size.value);
  switch (roll(dice, 0, 6)) {
  case 0: return (Sample){index_add(x.index, y.index), x.value + y.value};
  case 1: return (Sample){index_subtract(x.index, y.index), x.value - y.value};
  case 2: return (Sample){index_scale(x.index, number), x.value * number};
  case 3: return (Sample){index_div(x.index, number), floor_div(x.value, number)};
  case 4: return (Sample){index_times(x.index, size.index), x.value * size.value};
  case 5: return (Sample){index_div_by(x.index, size.index), quotient};
  default: return (Sample){index_mod_by(x.index, size.index), x.value - (quotient * size.value)};
  }
}

static void check_round(Arena *arena, int seed) {
  Dice dice = {seed};
  IndexPool pool = index_pool(arena);
  const int64_t values[] = {roll(&dice, 1, MOST), roll(&dice, 1, MOST)};
  const int64_t point[VARIABLE_COUNT] = {roll(&dice, 0, PLACES - 1)};
  Size declared[] = {{"B", 1, MOST, 1}, {"S", 1, MOST, 1}};
  const Index *b = index_size(&pool, "B", (Range){1, MOST}, values[0]);
  const Index *s = index_size(&pool, "S", (Range){1, MOST}, values[1]);
  const Sample sizes[] = {{b, values[0]},
                          {s, values[1]},
                          {index_times(b, s), values[0] * values[1]},
                          {index_plus(index_scale(s, 4), 2), (4 * values[1]) + 2}};
  Sample samples[3 + STEPS] = {
      sizes[0], sizes[1], {index_variable(&pool, 0, (Range){0, PLACES - 1}), point[0]}};
  for (int i = 3; i < COUNT(samples); i++) {
    Sample x = samples[roll(&dice, 0, i - 1)], y = samples[roll(&dice, 0, i - 1)];
    Sample made = samples[i] = combined(&dice, x, y, PICK(&dice, sizes));
    assert_int_equal(index_evaluate(made.index, point), made.value);
    assert_true(made.index->range.low <= made.value && made.value <= made.index->range.high);
    assert_int_equal(index_subtract(made.index, made.index)->count, 0);
    if (!is_size(made.index))
      continue;
    const Formula *formula =
        formula_parse(arena, (Sizes){declared, COUNT(declared)}, formula_of(made.index), &(Error){});
    assert_non_null(formula);
    assert_int_equal(formula_value(formula, values), made.value);
  }
}

static void sizes_follow_plain_arithmetic(void **) {
  for (int seed = 0; seed < ROUNDS; seed++) {
    Arena arena = {};
    check_round(&arena, seed);
    arena_free(&arena);
  }
}

static void a_bad_formula_is_refused(void **) {
  static const char *const texts[] = {"", "B+", "(B", "C", "max(B)", "B B", "99999999999999999999"};
  Arena arena = {};
  Size declared = {.name = "B", .least = 1, .most = MOST, .multiple = 1};
  for (int i = 0; i < COUNT(texts); i++)
    assert_null(formula_parse(&arena, (Sizes){&declared, 1}, texts[i], &(Error){}));
  const Formula *division = formula_parse(&arena, (Sizes){&declared, 1}, "7/(B-1)", &(Error){});
  assert_true(formula_value(division, (int64_t[]){1}) == FORMULA_UNDEFINED);
  arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(sizes_follow_plain_arithmetic),
                                     cmocka_unit_test(a_bad_formula_is_refused)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
