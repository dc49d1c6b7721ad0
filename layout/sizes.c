#include "layout/sizes.h"

#include "support/numbers.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static Arena *arena_of(const Index *x) { return x->pool->interned.arena; }

const Index *index_size(IndexPool *pool, const char *formula, Range range, int64_t usual) {
  return index_of_new_term(pool,
                           (Term){.kind = TERM_SIZE,
                                  .range = range,
                                  .number = smaller(larger(usual, range.low), range.high),
                                  .formula = table_intern(&pool->interned, formula, strlen(formula) + 1)});
}

static bool is_size_term(const Term *term) {
  return term->operand ? is_size(term->operand) : term->kind == TERM_SIZE;
}

bool is_size(const Index *x) {
  for (int i = 0; i < x->count; i++)
    if (!is_size_term(x->summands[i].term))
      return false;
  return true;
}

bool has_sizes(const Index *x) {
  for (int i = 0; i < x->count; i++) {
    const Term *term = x->summands[i].term;
    if (term->formula || term->size || (term->operand && has_sizes(term->operand)))
      return true;
  }
  return false;
}

const Index *sizes_within(const Index *x) {
  const Index *part = index_constant(x->pool, 0);
  for (const Summand *s = x->summands; s < x->summands + x->count; s++)
    if (is_size_term(s->term))
      part = index_add_scaled(part, index_of_term(x->pool, s->term), s->stride);
  return part;
}

int64_t usual_value(const Index *size) { return index_evaluate(size, (int64_t[VARIABLE_COUNT]){}); }

static const char *enclosed(Arena *arena, const char *formula) {
  return strpbrk(formula, "+-*/%^") ? arena_printf(arena, "(%s)", formula) : formula;
}

static const char *formula_of_term(Arena *arena, const Term *term) {
  if (term->formula)
    return enclosed(arena, term->formula);
  const char *left = formula_of(term->operand);
  const char *right =
      term->size ? formula_of_term(arena, term->size) : arena_printf(arena, "%ld", (long)term->number);
  if (term->kind == TERM_TIMES_SIZE)
    return arena_printf(arena, "%s*%s", enclosed(arena, left), right);
  bool is_quotient = term->kind == TERM_QUOTIENT || term->kind == TERM_DIV_SIZE;
  return arena_printf(arena, "(%s%c%s)", enclosed(arena, left), is_quotient ? '/' : '%', right);
}

const char *formula_of(const Index *size) {
  if (index_as_term(size) && index_as_term(size)->formula)
    return index_as_term(size)->formula;
  Text text = {.arena = arena_of(size)};
  for (const Summand *s = size->summands; s < size->summands + size->count; s++) {
    if (s->stride < 0 || text.length)
      text_printf(&text, s->stride < 0 ? "-" : "+");
    if (llabs(s->stride) > 1)
      text_printf(&text, "%lld*", llabs(s->stride));
    text_printf(&text, "%s", formula_of_term(text.arena, s->term));
  }
  if (size->constant || !text.length)
    text_printf(&text, text.length ? "%+ld" : "%ld", (long)size->constant);
  return text_string(&text);
}

// formula_of writes the constant last.
static int64_t cut_constant(char *formula) {
  char *digits = formula + strlen(formula);
  while (digits > formula && digits[-1] >= '0' && digits[-1] <= '9')
    digits--;
  char *sign = digits > formula ? digits - 1 : digits;
  if (!*digits || (digits > formula && *sign != '+' && *sign != '-'))
    return 0;
  int64_t constant = strtoll(sign, nullptr, 10);
  *sign = '\0';
  return constant;
}

bool size_exceeds_by(const Index *longer, const Index *shorter, int64_t difference) {
  char *more = arena_printf(arena_of(longer), "%s", formula_of(longer));
  char *less = arena_printf(arena_of(longer), "%s", formula_of(shorter));
  int64_t by = cut_constant(more) - cut_constant(less);
  return by == difference && strcmp(more, less) == 0;
}

const Index *size_named(const Index *size, Range range) {
  if (!size->count)
    return size;
  int64_t unit = index_alignment(size);
  const Index *units = index_div(size, unit);
  range = (Range){larger(ceil_div(range.low, unit), units->range.low),
                  smaller(floor_div(range.high, unit), units->range.high)};
  return index_scale(index_size(size->pool, formula_of(units), range, usual_value(units)), unit);
}

static const Range any_number = {INT64_MIN / 2, INT64_MAX / 2}, any_divisor = {1, INT64_MAX / 2};

// ---- Products

static Range range_of_product(Range a, Range b) {
  const int64_t corners[] = {saturate((__int128)a.low * b.low), saturate((__int128)a.low * b.high),
                             saturate((__int128)a.high * b.low), saturate((__int128)a.high * b.high)};
  Range range = {corners[0], corners[0]};
  for (int i = 1; i < COUNT(corners); i++)
    range = (Range){smaller(range.low, corners[i]), larger(range.high, corners[i])};
  return range;
}

static const Index *times_size(const Index *x, const Term *size);

// A term's factors are in the order of their formulas, so that equal products are one term.
static const Index *term_times_size(IndexPool *pool, const Term *term, const Term *size) {
  bool is_product = term->kind == TERM_TIMES_SIZE;
  const Term *last = is_product ? term->size : term;
  if (last->formula && strcmp(last->formula, size->formula) > 0)
    return times_size(times_size(is_product ? term->operand : index_constant(pool, 1), size), last);
  return index_of_new_term(pool, (Term){.kind = TERM_TIMES_SIZE,
                                        .uses = term->uses,
                                        .range = range_of_product(term->range, size->range),
                                        .operand = index_of_term(pool, term),
                                        .size = size});
}

static const Index *times_size(const Index *x, const Term *size) {
  const Index *product = index_scale(index_of_term(x->pool, size), x->constant);
  for (const Summand *s = x->summands; s < x->summands + x->count; s++)
    product = index_add_scaled(product, term_times_size(x->pool, s->term, size), s->stride);
  return product;
}

static const Index *times_term(const Index *x, const Term *factor) {
  if (factor->kind == TERM_TIMES_SIZE)
    return times_size(index_times(x, factor->operand), factor->size);
  if (factor->kind == TERM_SIZE)
    return times_size(x, factor);
  return index_times(x, size_named(index_of_term(x->pool, factor), any_number));
}

const Index *index_times(const Index *x, const Index *size) {
  const Index *product = index_scale(x, size->constant);
  for (const Summand *s = size->summands; s < size->summands + size->count; s++)
    product = index_add_scaled(product, times_term(x, s->term), s->stride);
  return product;
}

// ---- Quotients

// What is left of a term without that factor, or null if it has none.
static const Index *without_factor(IndexPool *pool, const Term *term, const Term *size) {
  if (term == size)
    return index_constant(pool, 1);
  if (term->kind != TERM_TIMES_SIZE)
    return nullptr;
  if (term->size == size)
    return term->operand;
  const Index *rest = without_factor(pool, index_as_term(term->operand), size);
  return rest ? times_size(rest, term->size) : nullptr;
}

typedef struct {
  const Index *quotient, *remainder;
} Division;

static Division divide_by_size(const Index *x, const Term *size) {
  IndexPool *pool = x->pool;
  const Index *whole = index_constant(pool, 0), *rest = index_constant(pool, x->constant);
  for (const Summand *s = x->summands; s < x->summands + x->count; s++) {
    const Index *multiple = without_factor(pool, s->term, size);
    if (multiple)
      whole = index_add_scaled(whole, multiple, s->stride);
    else
      rest = index_add_scaled(rest, index_of_term(pool, s->term), s->stride);
  }
  int64_t borrowed = larger(0, ceil_div(-rest->range.low, size->range.low));
  whole = index_plus(whole, -borrowed);
  rest = index_add_scaled(rest, index_of_term(pool, size), borrowed);
  const Term *sole = index_as_term(rest);
  if (rest->range.high < size->range.low || (sole && sole->kind == TERM_MOD_SIZE && sole->size == size))
    return (Division){whole, rest};
  Term quotient = {.kind = TERM_DIV_SIZE,
                   .uses = rest->uses,
                   .range = {0, rest->range.high / size->range.low},
                   .operand = rest,
                   .size = size};
  Term remainder = {.kind = TERM_MOD_SIZE,
                    .uses = rest->uses,
                    .range = {0, smaller(rest->range.high, size->range.high - 1)},
                    .operand = rest,
                    .size = size};
  return (Division){index_add(whole, index_of_new_term(pool, quotient)), index_of_new_term(pool, remainder)};
}

// A constant factor goes first, since that may tell which terms cannot matter. The others go one by one.
static Division divide(const Index *x, const Index *size) {
  if (!size->count)
    return (Division){index_div(x, size->constant), index_mod(x, size->constant)};
  const Term *term = index_as_term(size);
  if (term && term->kind == TERM_SIZE && term->range.low > 0)
    return divide_by_size(x, term);
  bool is_product = term && term->kind == TERM_TIMES_SIZE && term->size->range.low > 0;
  int64_t unit = index_alignment(size);
  if (!is_product && unit == 1)
    return divide(x, size_named(size, any_divisor));
  const Index *first = is_product ? index_of_term(x->pool, term->size) : index_constant(x->pool, unit);
  Division fast = divide(x, first),
           slow = divide(fast.quotient, is_product ? term->operand : index_div(size, unit));
  return (Division){slow.quotient, index_add(index_times(slow.remainder, first), fast.remainder)};
}

const Index *index_div_by(const Index *x, const Index *size) {
  return size->count ? divide(x, size).quotient : index_div(x, size->constant);
}

const Index *index_mod_by(const Index *x, const Index *size) {
  return size->count ? divide(x, size).remainder : index_mod(x, size->constant);
}

const Index *room_below(const Index *x, const Index *size) { return index_plus(index_subtract(size, x), -1); }

// ---- Sizes from sizes

const Index *size_div(const Index *x, const Index *divisor) {
  const Index *quotient = index_div_by(x, divisor), *result = index_constant(x->pool, quotient->constant);
  for (const Summand *s = quotient->summands; s < quotient->summands + quotient->count; s++)
    result = index_add(result, times_term(index_constant(x->pool, s->stride), s->term));
  return result;
}

const Index *size_ceil_div(const Index *x, int64_t divisor) {
  return size_div(index_plus(x, divisor - 1), index_constant(x->pool, divisor));
}

static const Index *extreme(const Index *x, const Index *y, bool is_maximum) {
  Range difference = index_subtract(x, y)->range;
  if (difference.low >= 0 || difference.high <= 0)
    return (difference.low >= 0) == is_maximum ? x : y;
  int64_t (*pick)(int64_t, int64_t) = is_maximum ? larger : smaller;
  int64_t unit = gcd(index_alignment(x), index_alignment(y));
  x = index_div(x, unit);
  y = index_div(y, unit);
  const char *formula =
      arena_printf(arena_of(x), "%s(%s,%s)", is_maximum ? "max" : "min", formula_of(x), formula_of(y));
  Range range = {pick(x->range.low, y->range.low), pick(x->range.high, y->range.high)};
  return index_scale(index_size(x->pool, formula, range, pick(usual_value(x), usual_value(y))), unit);
}

const Index *size_max(const Index *x, const Index *y) { return extreme(x, y, true); }
const Index *size_min(const Index *x, const Index *y) { return extreme(x, y, false); }

const Index *size_clamped(const Index *x, Range range) {
  return size_min(size_max(x, index_constant(x->pool, range.low)), index_constant(x->pool, range.high));
}

static int64_t log2_of(int64_t x) { return __builtin_ctzll((uint64_t)round_up_to_power_of_two(x)); }
static int64_t exp2_of(int64_t x) { return (int64_t)1 << smaller(larger(x, 0), 61); }

static const Index *rising_function(const char *name, int64_t (*function)(int64_t), const Index *x) {
  return index_size(x->pool, arena_printf(arena_of(x), "%s(%s)", name, formula_of(x)),
                    (Range){function(x->range.low), function(x->range.high)}, function(usual_value(x)));
}

const Index *size_log2(const Index *x) { return rising_function("log2", log2_of, x); }
const Index *size_exp2(const Index *x) { return rising_function("exp2", exp2_of, x); }

// ---- The rules

// (y div d) d F + (y mod d) F = y F, where F is a product of sizes, or d is a size.
const Index *join_sized_digit(const Index *x, Summand low) {
  IndexPool *pool = x->pool;
  const Index *factor = index_constant(pool, 1);
  const Term *digit = low.term;
  for (; digit->kind == TERM_TIMES_SIZE; digit = index_as_term(digit->operand))
    factor = times_size(factor, digit->size);
  if (x->count < 2 || (digit->kind != TERM_REMAINDER && digit->kind != TERM_MOD_SIZE))
    return nullptr;
  const Index *radix = digit->size ? index_of_term(pool, digit->size) : index_constant(pool, digit->number);
  const Index *above = index_times(index_div_by(digit->operand, radix), index_times(radix, factor));
  if (!index_holds(x, above, low.stride))
    return nullptr;
  const Index *rest = index_add_scaled(x, index_of_term(pool, low.term), -low.stride);
  return index_add_scaled(rest, index_subtract(index_times(digit->operand, factor), above), low.stride);
}

// y mod S < S always holds, and y div d < S means y < S d.
const Index *simpler_bound(const Index *x) {
  if (!has_sizes(x))
    return nullptr;
  const Index *sizes = sizes_within(x), *end = index_plus(sizes, x->constant + 1);
  const Term *term = index_as_term(room_below(x, end));
  if (!sizes->count || !term)
    return nullptr;
  switch (term->kind) {
  case TERM_MOD_SIZE:
    return index_subtract(end, index_of_term(x->pool, term->size))->range.low >= 0
               ? index_constant(x->pool, 0)
               : nullptr;
  case TERM_DIV_SIZE: return room_below(term->operand, times_size(end, term->size));
  case TERM_QUOTIENT: return room_below(term->operand, index_scale(end, term->number));
  default: return nullptr;
  }
}
