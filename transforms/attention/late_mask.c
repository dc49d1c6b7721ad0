#include "transforms/attention/late_mask.h"

#include <math.h>

// What models mask with. A constant that is only added must dwarf any score.
static const double HIGHEST_REPLACING = -1e4, HIGHEST_ADDED = -1e9;

// The condition under which a factor is 1 and not 0, or null.
static const Expr *condition_of_factor(const Expr *x) {
  if (x->opcode == EXPR_CONVERT_UNSIGNED && type_bits(x->operands[0]->type) == 1)
    return x->operands[0];
  if (x->opcode != EXPR_SELECT)
    return nullptr;
  if (expr_is(x->operands[1], 1) && expr_is(x->operands[2], 0))
    return x->operands[0];
  return expr_is(x->operands[1], 0) && expr_is(x->operands[2], 1) ? expr_not(x->operands[0]) : nullptr;
}

// The condition under which x is not simply zero, or null.
static const Expr *condition_of_weights(const Expr *x, const Expr **out_rest) {
  const Expr *const *operands = x->operands;
  for (int side = 0; side < 2 && x->opcode == EXPR_MULTIPLY; side++) {
    const Expr *condition = condition_of_factor(operands[side]);
    *out_rest = operands[1 - side];
    if (condition)
      return condition;
  }
  if (x->opcode != EXPR_SELECT)
    return nullptr;
  if (expr_is(operands[2], 0)) {
    *out_rest = operands[1];
    return operands[0];
  }
  *out_rest = operands[2];
  return expr_is(operands[1], 0) ? expr_not(operands[0]) : nullptr;
}

bool split_late_mask(const Expr *weights, const Expr **out_kept, const Expr **out_rest) {
  *out_kept = condition_of_weights(weights, out_rest);
  return *out_kept && (*out_kept)->uses & USES(AXIS_J);
}

static bool is_at_most(const Expr *x, double most) { return x->opcode == EXPR_CONSTANT && x->real <= most; }

static bool level_without(const Expr *scores, const Expr *condition, double *out_level) {
  Rewrite dropped = replacing(condition, expr_bool(scores->pool, false));
  table_put(&dropped.done, expr_not(condition), expr_bool(scores->pool, true));
  const Expr *masked = rewrite_expr(&dropped, scores);
  if (is_at_most(masked, HIGHEST_REPLACING)) {
    *out_level = masked->real;
    return true;
  }
  bool is_sunk = masked->opcode == EXPR_ADD && is_at_most(masked->operands[1], HIGHEST_ADDED);
  if (is_sunk)
    *out_level = masked->operands[1]->real / 2;
  return is_sunk;
}

bool level_of_masked_scores(const Expr *scores, const Expr *kept, double *out_level) {
  Exprs conditions = expr_conjuncts(kept);
  *out_level = -INFINITY;
  for (int i = 0; i < conditions.count; i++) {
    double level;
    if (!level_without(scores, conditions.at[i], &level))
      return false;
    *out_level = fmax(*out_level, level);
  }
  return true;
}
