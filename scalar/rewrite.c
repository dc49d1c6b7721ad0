#include "scalar/rewrite.h"

typedef struct {
  Rewrite *rewrite;
  IndexPool *pool;
} Leaves;

// Only the ends of a range that were promised carry over. Those that followed from the old variables may not
// hold.
static const Index *rewrite_symbol(Rewrite *rewrite, const Term *term) {
  const Expr *old = term->symbol, *x = rewrite_expr(rewrite, old);
  Range known = expr_range(old);
  bool low_promised = term->range.low > known.low;
  bool high_promised = known.high > term->range.high;
  if (x != old && x->opcode == EXPR_INDEX && !low_promised && !high_promised)
    return x->index;
  return index_of_expr(
      x, (Range){low_promised ? term->range.low : INT64_MIN, high_promised ? term->range.high : INT64_MAX});
}

static const Index *rewrite_leaf(void *context, const Term *term) {
  Leaves *leaves = context;
  if (term->kind == TERM_SYMBOL)
    return rewrite_symbol(leaves->rewrite, term);
  const Index *replacement = leaves->rewrite->variables[term->number];
  return replacement ? replacement : index_of_term(leaves->pool, term);
}

const Index *rewrite_index(Rewrite *rewrite, const Index *index) {
  return index_substitute(index, rewrite_leaf, &(Leaves){rewrite, index->pool});
}

static const Expr *guard_read(const Rewrite *rewrite, const Expr *read) {
  const Expr *guard = rewrite->guard;
  if (expr_is(guard, 0))
    return expr_read(read->value, read->index, guard);
  MlirType type = type_of(read->value);
  bool stays_inside = index_fits(read->index, 0, element_count(type) - 1) && !is_sized_memref(type);
  if (!rewrite->guards_every_read && stays_inside)
    return read;
  const Expr *combined = read->operands[0];
  Exprs conjuncts = expr_conjuncts(guard);
  for (int i = 0; i < conjuncts.count; i++)
    if (conjuncts.at[i]->uses & read->index->uses || !read->index->uses)
      combined = expr_and(combined, conjuncts.at[i]);
  return expr_read(read->value, read->index, combined);
}

const Expr *rewrite_expr(Rewrite *rewrite, const Expr *x) {
  const Expr *result = table_get(&rewrite->done, x), *operands[3] = {};
  if (result)
    return result;
  for (int i = 0; i < opcodes[x->opcode].arity; i++)
    operands[i] = rewrite_expr(rewrite, x->operands[i]);
  result = expr_rebuild(x, operands, x->index ? rewrite_index(rewrite, x->index) : nullptr);
  if (x->opcode == EXPR_ARGUMENT && x->integer < MAX_KERNEL_ARGUMENTS && rewrite->arguments[x->integer])
    result = rewrite->arguments[x->integer];
  if (x->opcode == EXPR_READ && result->opcode == EXPR_READ && rewrite->guard)
    result = guard_read(rewrite, result);
  // A node that folded into another has been visited as that other.
  if (rewrite->visit && result->opcode == x->opcode)
    result = rewrite->visit(rewrite, result);
  rewrite->done.arena = x->pool->arena;
  table_put(&rewrite->done, x, result);
  return result;
}

const Expr *expr_substitute(const Expr *x, int variable, const Index *value) {
  if (!(x->uses & USES(variable)))
    return x;
  Rewrite rewrite = {};
  rewrite.variables[variable] = value;
  return rewrite_expr(&rewrite, x);
}

const Index *index_with(const Index *index, int variable, const Index *value) {
  Rewrite rewrite = {};
  rewrite.variables[variable] = value;
  return rewrite_index(&rewrite, index);
}

const Index *with_digit(const Index *x, int64_t weight, const Index *digit, int64_t extent) {
  return index_add_scaled(index_mod(x, weight), index_add_scaled(digit, index_div(x, weight), extent),
                          weight);
}

Rewrite replacing(const Expr *x, const Expr *by) {
  Rewrite rewrite = {.done = {.arena = x->pool->arena}};
  table_put(&rewrite.done, x, by);
  return rewrite;
}

Rewrite assuming(const Expr *condition) {
  Rewrite rewrite = {.done = {.arena = condition->pool->arena}};
  Exprs conjuncts = expr_conjuncts(condition);
  for (int i = 0; i < conjuncts.count; i++)
    table_put(&rewrite.done, conjuncts.at[i], expr_bool(condition->pool, true));
  return rewrite;
}
