// Inverts an index map that permutes the digits of its variable. With x in [0, 6),
//
//   y = 4 (x mod 3) + x div 3        gives        x = y div 4 + 3 (y mod 4)
//
// The strides 1 and 4 cut y into fields, each of which holds one digit of x. A field may have more room than
// its digit needs, so there is such an x only where y mod 4 < 2 and y div 4 < 3.
#include "layout/index.h"

#include "support/numbers.h"

#include <stdlib.h>

// (x div weight) mod extent, which the map multiplies by `stride`.
typedef struct {
  int64_t weight, extent, stride;
  const Term *term;
} MovedDigit;

static bool as_digit(Summand summand, int64_t extent, MovedDigit *out) {
  const Term *term = summand.term;
  *out = (MovedDigit){.weight = 1, .extent = term->range.high + 1, .stride = summand.stride, .term = term};
  if (term->kind == TERM_REMAINDER)
    term = index_as_term(term->operand);
  if (term && term->kind == TERM_QUOTIENT) {
    out->weight = term->number;
    term = index_as_term(term->operand);
  }
  return term && term->kind == TERM_VARIABLE && term->range.low == 0 && term->range.high == extent - 1;
}

static bool digits_cover(const MovedDigit *digits, int count, int64_t extent) {
  int64_t covered = 1;
  for (int found = 0; found < count; found++) {
    int i = 0;
    while (i < count && digits[i].weight != covered)
      i++;
    if (i == count)
      return false;
    covered *= digits[i].extent;
  }
  return covered == extent;
}

static int by_stride(const void *a, const void *b) {
  int64_t left = llabs(((const MovedDigit *)a)->stride), right = llabs(((const MovedDigit *)b)->stride);
  return (left > right) - (left < right);
}

static void require_below(Inverse *inverse, const Index *x, int64_t extent) {
  const Index *conditions[] = {x, index_plus(index_scale(x, -1), extent - 1)};
  for (int i = 0; i < COUNT(conditions); i++)
    if (conditions[i]->range.low < 0)
      inverse->conditions[inverse->condition_count++] = conditions[i];
}

enum { MAX_MOVED_DIGITS = (MAX_INVERSE_CONDITIONS / 2) - 1 };

// One for each summand, from the shortest stride.
static bool find_digits(const Index *map, int64_t extent, MovedDigit digits[MAX_MOVED_DIGITS]) {
  for (int i = 0; i < map->count; i++)
    if (i == MAX_MOVED_DIGITS || !as_digit(map->summands[i], extent, &digits[i]))
      return false;
  if (__builtin_popcount(map->uses) > 1 || !digits_cover(digits, map->count, extent))
    return false;
  qsort(digits, (size_t)map->count, sizeof *digits, by_stride);
  return true;
}

bool index_invert(const Index *map, int64_t extent, const Index *y, Inverse *out) {
  MovedDigit digits[MAX_MOVED_DIGITS];
  int count = map->count;
  if (!find_digits(map, extent, digits))
    return false;

  // Cut y and the map's lowest value into the same fields, one for each digit, and subtract field by field.
  *out = (Inverse){.index = index_constant(map->pool, 0)};
  const Index *start = index_constant(map->pool, map->range.low);
  int64_t finest = count ? llabs(digits[0].stride) : 0;
  require_below(
      out, count ? index_subtract(index_mod(y, finest), index_mod(start, finest)) : index_subtract(y, start),
      1);
  for (int i = 0; i < count; i++) {
    MovedDigit digit = digits[i];
    int64_t stride = llabs(digit.stride), first = floor_div(start->constant, stride);
    const Index *field = index_div(y, stride);
    if (i + 1 < count) {
      int64_t next = llabs(digits[i + 1].stride), room = next / stride;
      if (next % stride || floor_mod(first, room) + digit.extent > room)
        return false;
      field = index_mod(field, room);
      first = floor_mod(first, room);
    }
    const Index *value = index_plus(field, -first);
    require_below(out, value, digit.extent);
    if (digit.stride < 0)
      value = index_plus(index_scale(value, -1), digit.extent - 1);
    out->index = index_add_scaled(out->index, value, digit.weight);
  }
  return true;
}

// Adding what is never negative can only raise x, but may cancel the terms that seemed to make it large.
static int64_t highest_within(const Index *x, Indices bounds) {
  for (const Index *const *bound = bounds.at; bound < bounds.at + bounds.count; bound++) {
    const Index *best = x;
    for (int i = 0; i < (*bound)->count; i++)
      for (int j = 0; j < x->count; j++) {
        Summand theirs = (*bound)->summands[i], ours = x->summands[j];
        int64_t factor = theirs.term == ours.term ? -ours.stride / theirs.stride : 0;
        const Index *raised = index_add_scaled(x, *bound, larger(factor, 0));
        best = raised->range.high < best->range.high ? raised : best;
      }
    x = best;
  }
  return x->range.high;
}

// The phases of a transposed convolution write row r, column 2 o + p of an image 5 wide: 5 r + 2 o + p. With
// o < 3 and p < 2 that reaches into the next row, but not where 4 - 2 o - p >= 0. So long division gives r, o
// and p back.
bool index_invert_within(const Index *map, int64_t extent, Indices bounds, const Index *y, Inverse *out) {
  if (index_invert(map, extent, y, out))
    return true;
  MovedDigit digits[MAX_MOVED_DIGITS];
  if (!find_digits(map, extent, digits))
    return false;
  *out = (Inverse){.index = index_constant(map->pool, 0)};
  const Index *lower = index_plus(map, -map->constant), *rest = index_plus(y, -map->constant);
  for (const MovedDigit *digit = digits + map->count - 1; digit >= digits; digit--) {
    lower = index_add_scaled(lower, index_of_term(map->pool, digit->term), -digit->stride);
    if (digit->stride < 0 || highest_within(lower, bounds) >= digit->stride)
      return false;
    const Index *value = index_div(rest, digit->stride);
    require_below(out, value, digit->extent);
    out->index = index_add_scaled(out->index, value, digit->weight);
    rest = index_mod(rest, digit->stride);
  }
  require_below(out, rest, 1);
  return true;
}
