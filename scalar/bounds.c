// Bounds of an expression while one variable runs between two ends. For m from 64 t to 64 t + 63,
//
//   min(m + 5, length)   lies between   min(64 t + 5, length)   and   min(64 t + 68, length)
//
// That is how the keys that any query of a tile may see follow from those of one query.
#include "scalar/rewrite.h"

typedef struct {
  int variable;
  const Index *const *ends;
  Table lower, upper; // by expression, its bound so far
} Bounding;

static const Index *index_bound(Bounding *b, const Index *x, bool upper);
static const Expr *bound_of(Bounding *b, const Expr *x, bool upper);

static const Index *term_bound(Bounding *b, const Term *term, bool upper) {
  IndexPool *pool = b->ends[0]->pool;
  if (!(term->uses & USES(b->variable)))
    return index_of_term(pool, term);
  if (term->kind == TERM_VARIABLE)
    return upper ? b->ends[1] : b->ends[0];
  if (term->kind == TERM_REMAINDER || term->kind == TERM_MOD_SIZE || term->kind == TERM_TIMES_SIZE)
    return index_constant(pool, upper ? term->range.high : term->range.low);
  if (term->operand) {
    const Index *dividend = index_bound(b, term->operand, upper);
    const Index *divisor = term->size ? index_of_term(pool, term->size) : index_constant(pool, term->number);
    return dividend ? index_div_by(dividend, divisor) : nullptr;
  }
  const Expr *symbol = bound_of(b, term->symbol, upper);
  return symbol ? index_clamped(symbol, term->range) : nullptr;
}

static const Index *index_bound(Bounding *b, const Index *x, bool upper) {
  const Index *sum = index_constant(x->pool, x->constant);
  for (int i = 0; sum && i < x->count; i++) {
    const Index *term = term_bound(b, x->summands[i].term, upper == (x->summands[i].stride > 0));
    sum = term ? index_add_scaled(sum, term, x->summands[i].stride) : nullptr;
  }
  return sum;
}

static const Expr *find_bound(Bounding *b, const Expr *x, bool upper) {
  if (x->opcode == EXPR_INDEX) {
    const Index *bound = index_bound(b, x->index, upper);
    return bound ? expr_index(bound, x->type) : nullptr;
  }
  bool selects = x->opcode == EXPR_SELECT;
  if (!selects && x->opcode != EXPR_MAXIMUM && x->opcode != EXPR_MINIMUM)
    return nullptr;
  const Expr *const *choices = selects ? x->operands + 1 : x->operands;
  const Expr *first = bound_of(b, choices[0], upper);
  const Expr *second = first ? bound_of(b, choices[1], upper) : nullptr;
  if (!second)
    return nullptr;
  Opcode either = upper ? EXPR_MAXIMUM : EXPR_MINIMUM;
  return expr_binary(selects ? either : x->opcode, first, second);
}

// A failure ends the whole search, so only successes need be kept.
static const Expr *bound_of(Bounding *b, const Expr *x, bool upper) {
  if (!(x->uses & USES(b->variable)))
    return x;
  Table *known = upper ? &b->upper : &b->lower;
  if (!table_get(known, x))
    table_put(known, x, find_bound(b, x, upper));
  return table_get(known, x);
}

const Expr *expr_bound(const Expr *x, int variable, const Index *const ends[2], Opcode side) {
  Arena *arena = x->pool->arena;
  return bound_of(
      &(Bounding){.variable = variable, .ends = ends, .lower = {.arena = arena}, .upper = {.arena = arena}},
      x, side == EXPR_MAXIMUM);
}
