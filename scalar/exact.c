#include "scalar/exact.h"

#include "scalar/constants.h"
#include "scalar/small_floats.h"
#include "support/numbers.h"

#include <math.h>

enum { MAX_DEPTH = 8, MAX_WHOLE = 1 << 16 };

static bool is_within(Range range, int64_t most) { return -most <= range.low && range.high <= most; }

static bool holds_all_of(MlirType type, Range range) {
  if (!is_within(range, MAX_WHOLE))
    return false;
  if (type_is_float(type))
    return is_within(range, exact_integers_of(type));
  int64_t high = INT64_MAX >> (64 - type_bits(type));
  return -high - 1 <= range.low && range.high <= high;
}

static bool find_range(const Expr *x, int depth, Range *out);

// As if nothing wrapped around or were rounded.
static bool ideal_range(const Expr *x, int depth, Range *out) {
  Range a, b;
  switch (x->opcode) {
  case EXPR_CONSTANT: {
    double value = type_is_float(x->type) ? x->real : (double)x->integer;
    int64_t whole = fabs(value) <= MAX_WHOLE ? (int64_t)value : 0;
    *out = (Range){whole, whole};
    return (double)whole == value;
  }
  case EXPR_CONVERT:
  case EXPR_NARROW: return find_range(x->operands[0], depth, out);
  case EXPR_CONVERT_UNSIGNED:
    if (!find_range(x->operands[0], depth, out))
      return false;
    if (out->low < 0)
      *out = (Range){0, (int64_t)(UINT64_MAX >> (64 - smaller(type_bits(x->operands[0]->type), 32)))};
    return true;
  case EXPR_NEGATE:
    if (!find_range(x->operands[0], depth, &a))
      return false;
    *out = (Range){-a.high, -a.low};
    return true;
  case EXPR_ADD:
  case EXPR_SUBTRACT:
    if (!find_range(x->operands[0], depth, &a) || !find_range(x->operands[1], depth, &b))
      return false;
    *out = x->opcode == EXPR_ADD ? (Range){a.low + b.low, a.high + b.high}
                                 : (Range){a.low - b.high, a.high - b.low};
    return true;
  case EXPR_SELECT:
    if (!find_range(x->operands[1], depth, &a) || !find_range(x->operands[2], depth, &b))
      return false;
    *out = (Range){smaller(a.low, b.low), larger(a.high, b.high)};
    return true;
  default: return false;
  }
}

static bool find_range(const Expr *x, int depth, Range *out) {
  if (depth && ideal_range(x, depth - 1, out) && holds_all_of(x->type, *out))
    return true;
  if (type_is_float(x->type))
    return false;
  *out = expr_range(x);
  return is_within(*out, MAX_WHOLE);
}

bool whole_range(const Expr *x, Range *out) { return find_range(x, MAX_DEPTH, out); }

bool is_exact_in(const Expr *x, MlirType type) {
  Range range;
  if (same_type(x->type, type) || small_float_format(x->type))
    return true;
  if (whole_range(x, &range))
    return holds_all_of(type, range);
  switch (x->opcode) {
  case EXPR_CONSTANT: return type_is_float(x->type) && rounded_to(type, x->real) == x->real;
  case EXPR_CONVERT:
  case EXPR_NEGATE: return is_exact_in(x->operands[0], type);
  case EXPR_SELECT:
    return x->operands[2]->opcode == EXPR_CONSTANT && is_exact_in(x->operands[2], type) &&
           is_exact_in(x->operands[1], type);
  default: return mlirTypeIsABF16(type) && exponent_of_power(x);
  }
}
