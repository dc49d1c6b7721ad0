// Inverts an index map that permutes the digits of its variable.
#include "layout/index.h"

#include "support/numbers.h"

#include <stdlib.h>

// (x div weight) mod extent, which the map multiplies by `stride`.
typedef struct {
  int64_t weight, extent, stride;
} MovedDigit;

static bool as_digit(Summand summand, int64_t extent, MovedDigit *out) {
  const Term *term = summand.term;
  *out = (MovedDigit){1, term->range.high + 1, summand.stride};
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

bool index_invert(const Index *map, int64_t extent, const Index *y, Inverse *out) {
  MovedDigit digits[(MAX_INVERSE_CONDITIONS / 2) - 1];
  int count = map->count;
  for (int i = 0; i < count; i++)
    if (i == COUNT(digits) || !as_digit(map->summands[i], extent, &digits[i]))
      return false;
  if (__builtin_popcount(map->uses) > 1 || !digits_cover(digits, count, extent))
    return false;
  qsort(digits, (size_t)count, sizeof *digits, by_stride);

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
