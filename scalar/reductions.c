// Reductions: which of their terms count, how those are combined, and which must wait for which.
#include "scalar/rewrite.h"

const Expr *condition_for(const Expr *x, const Expr *idle) {
  bool converts = x->opcode == EXPR_CONVERT || x->opcode == EXPR_NARROW;
  if (converts && expr_is(idle, 0))
    return condition_for(x->operands[0], expr_like(x->operands[0], 0));
  if (x->opcode == EXPR_SELECT && x->operands[2] == idle)
    return expr_and(x->operands[0], condition_for(x->operands[1], idle));
  if (x->opcode == EXPR_READ && expr_is(idle, 0))
    return x->operands[0];
  return expr_bool(x->pool, true);
}

LiveTerms live_operand(const Expr *x, Axis axis, const Expr *idle) {
  LiveTerms live = {expr_bool(x->pool, true), x};
  Exprs conjuncts = expr_conjuncts(condition_for(x, idle));
  for (const Expr *const *c = conjuncts.at; c < conjuncts.at + conjuncts.count; c++)
    if ((*c)->opcode == EXPR_NONNEGATIVE && (*c)->uses == USES(axis) && has_sizes((*c)->index))
      live.condition = expr_and(live.condition, *c);
  if (expr_is_true(live.condition))
    return live;
  Rewrite rewrite = assuming(live.condition);
  live.term = rewrite_expr(&rewrite, x);
  return live;
}

LiveTerms live_terms(const Expr *reduction) {
  const Expr *x = reduction->operands[0];
  return live_operand(x, AXIS_K, reduction_identity(x->pool, (Opcode)reduction->integer, x->type));
}

const Expr *expr_combined(Opcode combiner, const Expr *total, const Expr *term) {
  return expr_contracted(expr_binary(combiner, total, term));
}

MlirType in_whole_words(const ExprPool *pool, MlirType type) {
  if (type_is_float(type))
    return type_bits(type) < 32 ? pool->f32 : type;
  return type_bits(type) <= 32 ? pool->i32 : pool->i64;
}

const Expr *expr_is_maximum(const Expr *x, const Expr *maximum) {
  const Expr *found = expr_binary(EXPR_EQUAL, x, maximum);
  if (!type_is_float(x->type))
    return found;
  return expr_select(expr_binary(EXPR_EQUAL, maximum, maximum), found,
                     expr_not(expr_binary(EXPR_EQUAL, x, x)));
}

int *reduction_depths(Arena *arena, Exprs reductions) {
  int *depths = NEW(arena, int, reductions.count);
  for (int i = 1; i < reductions.count; i++) {
    Nodes within = {};
    nodes_add(&within, reductions.at[i]);
    for (int j = 0; j < i; j++)
      if (table_get(&within.seen, reductions.at[j]) && depths[j] >= depths[i])
        depths[i] = depths[j] + 1;
  }
  return depths;
}
