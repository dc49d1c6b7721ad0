#include "layout/index.h"

#include "layout/sizes.h"
#include "support/numbers.h"

#include <string.h>

IndexPool index_pool(Arena *arena) {
  return (IndexPool){.interned = {.arena = arena}, .symbol_numbers = {.arena = arena}};
}

static int compare_numbers(int64_t a, int64_t b) { return (a > b) - (a < b); }
static int compare_indices(const Index *a, const Index *b);

// By structure, never by address, so that equal input gives equal code.
static int compare_terms(const Term *a, const Term *b) {
  if (a == b)
    return 0;
  int order = a->operand && b->operand ? compare_indices(a->operand, b->operand)
                                       : compare_numbers(!!a->operand, !!b->operand);
  if (!order && a->kind == b->kind && a->size)
    order = compare_terms(a->size, b->size);
  if (!order && a->kind == b->kind && a->formula)
    order = strcmp(a->formula, b->formula);
  int64_t keys[][2] = {{a->kind, b->kind},
                       {a->number, b->number},
                       {a->range.low, b->range.low},
                       {a->range.high, b->range.high}};
  for (int i = 0; !order && i < COUNT(keys); i++)
    order = compare_numbers(keys[i][0], keys[i][1]);
  return order;
}

static int compare_indices(const Index *a, const Index *b) {
  int order = compare_numbers(a->count, b->count);
  for (int i = 0; !order && a != b && i < a->count; i++) {
    order = compare_terms(a->summands[i].term, b->summands[i].term);
    order = order ? order : compare_numbers(a->summands[i].stride, b->summands[i].stride);
  }
  return order ? order : compare_numbers(a->constant, b->constant);
}

// The summands are sorted, and none has stride 0.
static const Index *make_index(IndexPool *pool, int64_t constant, const Summand *summands, int count) {
  size_t bytes = sizeof(Index) + (sizeof(Summand) * (size_t)count);
  alignas(Index) char storage[bytes];
  Index *index = (Index *)storage;
  *index = (Index){.pool = pool, .range = {constant, constant}, .constant = constant, .count = count};
  for (int i = 0; i < count; i++) {
    Summand summand = index->summands[i] = summands[i];
    Range range = summand.term->range;
    __int128 stride = summand.stride;
    index->range.low = saturate(index->range.low + (stride * (stride > 0 ? range.low : range.high)));
    index->range.high = saturate(index->range.high + (stride * (stride > 0 ? range.high : range.low)));
    index->uses |= summand.term->uses;
    int64_t within = summand.term->operand ? summand.term->operand->total_terms : 0;
    index->total_terms = saturate(index->total_terms + 1 + within);
  }
  return table_intern(&pool->interned, index, bytes);
}

const Index *index_constant(IndexPool *pool, int64_t value) { return make_index(pool, value, nullptr, 0); }

const Term *index_as_term(const Index *x) {
  bool is_one_term = x->count == 1 && !x->constant && x->summands[0].stride == 1;
  return is_one_term ? x->summands[0].term : nullptr;
}

const Index *index_of_term(IndexPool *pool, const Term *term) {
  return make_index(pool, 0, &(Summand){1, term}, 1);
}

const Index *index_of_new_term(IndexPool *pool, Term term) {
  if (term.range.low == term.range.high)
    return index_constant(pool, term.range.low);
  return index_of_term(pool, table_intern(&pool->interned, &term, sizeof term));
}

const Index *index_variable(IndexPool *pool, int variable, Range range) {
  return index_of_new_term(
      pool, (Term){.kind = TERM_VARIABLE, .uses = USES(variable), .range = range, .number = variable});
}

const Index *index_symbol(IndexPool *pool, const void *symbol, Uses uses, Range range) {
  Table *numbers = &pool->symbol_numbers;
  if (!table_get(numbers, symbol))
    table_put(numbers, symbol, arena_copy(numbers->arena, &numbers->count, sizeof numbers->count));
  int64_t number = (int64_t)*(size_t *)table_get(numbers, symbol);
  return index_of_new_term(
      pool, (Term){.kind = TERM_SYMBOL, .uses = uses, .range = range, .number = number, .symbol = symbol});
}

// x + factor * y, by merging the two sorted lists.
static const Index *combine(const Index *x, const Index *y, int64_t factor) {
  Summand merged[x->count + y->count + 1];
  int count = 0;
  for (int i = 0, j = 0; i < x->count || j < y->count;) {
    int order = i == x->count ? 1 : -1; // if one has run out
    if (i < x->count && j < y->count)
      order = compare_terms(x->summands[i].term, y->summands[j].term);
    Summand next = order <= 0 ? x->summands[i++] : (Summand){0, y->summands[j].term};
    if (order >= 0)
      next.stride += factor * y->summands[j++].stride;
    if (next.stride)
      merged[count++] = next;
  }
  return make_index(x->pool, x->constant + (factor * y->constant), merged, count);
}

bool index_holds(const Index *x, const Index *part, int64_t factor) {
  int found = 0;
  for (int i = 0; i < x->count && found < part->count; i++)
    found += x->summands[i].term == part->summands[found].term &&
             x->summands[i].stride == factor * part->summands[found].stride;
  return found == part->count && found > 0;
}

// Joins a remainder with the digit above it, which is either the quotient or a remainder of the quotient.
static const Index *join_digit(const Index *x, Summand low) {
  int64_t radix = low.term->number, above = low.stride * radix;
  bool possible = false;
  for (int i = 0; i < x->count; i++)
    possible |= x->summands[i].stride % above == 0;
  if (!possible)
    return nullptr;
  const Index *whole = low.term->operand, *quotient = index_div(whole, radix);
  const Index *rest = combine(x, index_of_term(x->pool, low.term), -low.stride);
  if (index_holds(rest, quotient, above))
    return index_add_scaled(combine(rest, quotient, -above), whole, low.stride);
  for (int i = 0; i < rest->count; i++) {
    const Term *high = rest->summands[i].term;
    if (high->kind == TERM_REMAINDER && rest->summands[i].stride == above &&
        index_holds(high->operand, quotient, 1)) {
      const Index *joined = combine(whole, combine(high->operand, quotient, -1), radix);
      return index_add_scaled(combine(rest, index_of_term(x->pool, high), -above),
                              index_mod(joined, radix * high->number), low.stride);
    }
  }
  return nullptr;
}

const Index *index_add_scaled(const Index *x, const Index *y, int64_t factor) {
  const Index *sum = combine(x, y, factor), *joined = nullptr;
  for (int i = 0; !joined && i < sum->count; i++)
    if (sum->summands[i].term->kind == TERM_REMAINDER)
      joined = join_digit(sum, sum->summands[i]);
    else if (sum->summands[i].term->size)
      joined = join_sized_digit(sum, sum->summands[i]);
  return joined ? joined : sum;
}

const Index *index_add(const Index *x, const Index *y) { return index_add_scaled(x, y, 1); }
const Index *index_subtract(const Index *x, const Index *y) { return index_add_scaled(x, y, -1); }

const Index *index_plus(const Index *x, int64_t constant) {
  return make_index(x->pool, x->constant + constant, x->summands, x->count);
}

const Index *index_scale(const Index *x, int64_t factor) {
  return combine(index_constant(x->pool, 0), x, factor);
}

// x = unit * high + low, where low starts in [0, unit) and holds the summands that `unit` does not divide.
typedef struct {
  int64_t unit;
  const Index *high, *low;
} Split;

static Split split_at(const Index *x, int64_t unit) {
  Summand high[x->count + 1], low[x->count + 1];
  int highs = 0, lows = 0;
  for (int i = 0; i < x->count; i++)
    if (x->summands[i].stride % unit)
      low[lows++] = x->summands[i];
    else
      high[highs++] = (Summand){x->summands[i].stride / unit, x->summands[i].term};
  const Index *rest = make_index(x->pool, x->constant, low, lows);
  int64_t carried = floor_div(rest->range.low, unit);
  return (Split){.unit = unit,
                 .high = make_index(x->pool, carried, high, highs),
                 .low = index_plus(rest, -carried * unit)};
}

// The coarsest split, at a factor of `divisor`, whose low part never carries. Its unit is 1 if there is none.
static Split split_without_carry(const Index *x, int64_t divisor) {
  Split best = {.unit = 1};
  for (int i = 0; i < x->count; i++) {
    // The low part of a sum such as 24 a + 16 b + c lies below the common factor of the larger strides.
    int64_t least = gcd(x->summands[i].stride, 0), unit = divisor;
    for (int j = 0; j < x->count; j++)
      if (gcd(x->summands[j].stride, 0) >= least)
        unit = gcd(unit, x->summands[j].stride);
    if (unit > best.unit) {
      Split split = split_at(x, unit);
      best = split.low->range.high < unit ? split : best;
    }
  }
  return best;
}

static const Term *sole_term(const Index *x, TermKind kind, int64_t stride) {
  bool sole = x->count == 1 && x->summands[0].stride == stride && x->summands[0].term->kind == kind;
  return sole ? x->summands[0].term : nullptr;
}

static const Index *quotient_of(const Index *x, int64_t divisor) {
  if (x->range.high < divisor)
    return index_constant(x->pool, 0);
  Split split = split_without_carry(x, divisor);
  if (split.unit > 1)
    return index_div(split.high, divisor / split.unit);
  const Term *inner = sole_term(x, TERM_QUOTIENT, 1);
  if (inner)
    return index_div(index_plus(inner->operand, x->constant * inner->number), inner->number * divisor);
  inner = sole_term(x, TERM_REMAINDER, 1);
  if (inner && x->constant == 0 && inner->number % divisor == 0)
    return index_digit(inner->operand, divisor, inner->number / divisor);
  Range range = {0, x->range.high / divisor};
  return index_of_new_term(
      x->pool,
      (Term){.kind = TERM_QUOTIENT, .uses = x->uses, .range = range, .number = divisor, .operand = x});
}

const Index *index_div(const Index *x, int64_t divisor) {
  if (divisor == 1)
    return x;
  Split split = split_at(x, divisor);
  return index_add(split.high, quotient_of(split.low, divisor));
}

const Index *index_mod(const Index *x, int64_t divisor) {
  x = split_at(x, divisor).low;
  if (x->range.high < divisor)
    return x;
  Split split = split_without_carry(x, divisor);
  if (split.unit > 1)
    return combine(split.low, index_mod(split.high, divisor / split.unit), split.unit);
  for (int i = 0; i < x->count; i++) {
    // An inner remainder drops only what this one would.
    Summand inner = x->summands[i];
    if (inner.term->kind == TERM_REMAINDER && inner.stride * inner.term->number % divisor == 0) {
      const Index *others = combine(x, index_of_term(x->pool, inner.term), -inner.stride);
      return index_mod(combine(others, inner.term->operand, inner.stride), divisor);
    }
  }
  return index_of_new_term(x->pool, (Term){.kind = TERM_REMAINDER,
                                           .uses = x->uses,
                                           .range = {0, divisor - 1},
                                           .number = divisor,
                                           .operand = x});
}

const Index *index_digit(const Index *x, int64_t weight, int64_t extent) {
  return index_mod(index_div(x, weight), extent);
}

const Index *index_same_sign(const Index *x) {
  Split split = split_without_carry(x, 0);
  const Index *simpler = split.unit > 1 ? split.high : simpler_bound(x);
  return simpler ? index_same_sign(simpler) : x;
}

static const Index *substitute_term(IndexPool *pool, const Term *term, IndexLeaf *leaf, void *context) {
  if (term->kind == TERM_SIZE)
    return index_of_term(pool, term);
  if (!term->operand)
    return leaf(context, term);
  const Index *operand = index_substitute(term->operand, leaf, context);
  switch (term->kind) {
  case TERM_QUOTIENT: return index_div(operand, term->number);
  case TERM_REMAINDER: return index_mod(operand, term->number);
  case TERM_TIMES_SIZE: return index_times(operand, index_of_term(pool, term->size));
  case TERM_DIV_SIZE: return index_div_by(operand, index_of_term(pool, term->size));
  default: return index_mod_by(operand, index_of_term(pool, term->size));
  }
}

const Index *index_substitute(const Index *x, IndexLeaf *leaf, void *context) {
  const Index *sum = index_constant(x->pool, x->constant);
  for (int i = 0; i < x->count; i++)
    sum = combine(sum, substitute_term(x->pool, x->summands[i].term, leaf, context), x->summands[i].stride);
  return index_add_scaled(sum, sum, 0); // joins digits once, now that all are there
}

const Index *index_part(const Index *x, Uses uses) {
  Summand kept[x->count + 1];
  int count = 0;
  for (int i = 0; i < x->count; i++)
    if (x->summands[i].term->uses & uses)
      kept[count++] = x->summands[i];
  return make_index(x->pool, 0, kept, count);
}

int64_t index_alignment(const Index *x) {
  int64_t alignment = gcd(x->constant, 0);
  for (int i = 0; i < x->count; i++)
    alignment = gcd(alignment, x->summands[i].stride);
  return alignment;
}

bool index_fits(const Index *x, int64_t low, int64_t high) {
  return low <= x->range.low && x->range.high <= high;
}

static int64_t evaluate_term(const Term *term, const int64_t variables[VARIABLE_COUNT]) {
  int64_t operand = term->operand ? index_evaluate(term->operand, variables) : 0;
  int64_t number = term->size ? term->size->number : term->number;
  switch (term->kind) {
  case TERM_VARIABLE: return variables[number];
  case TERM_SYMBOL: return term->range.low;
  case TERM_SIZE: return number;
  case TERM_TIMES_SIZE: return saturate((__int128)operand * number);
  case TERM_QUOTIENT:
  case TERM_DIV_SIZE: return floor_div(operand, number);
  default: return floor_mod(operand, number);
  }
}

int64_t index_evaluate(const Index *x, const int64_t variables[VARIABLE_COUNT]) {
  int64_t sum = x->constant;
  for (int i = 0; i < x->count; i++)
    sum = saturate(sum + ((__int128)x->summands[i].stride * evaluate_term(x->summands[i].term, variables)));
  return sum;
}
