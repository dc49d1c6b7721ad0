#include "scalar/serial.h"

#include "support/numbers.h"

const Index *serial_variable(ExprPool *pool, int depth, int64_t extent) {
  return index_variable(&pool->indices, VARIABLE_SERIAL + depth, (Range){0, extent - 1});
}

int serial_depth(const Expr *x) {
  Exprs serials = expr_find_all(x, EXPR_SERIAL);
  int64_t depth = 0;
  for (int i = 0; i < serials.count; i++)
    depth = larger(depth, serials.at[i]->index->summands[0].term->number - VARIABLE_SERIAL + 1);
  return (int)depth;
}

const Expr *reduced_serially(Opcode combiner, Axis axis, int64_t extent, const Expr *x) {
  const Index *variable = serial_variable(x->pool, serial_depth(x), extent);
  const Expr *term = expr_convert(expr_substitute(x, axis, variable), in_whole_words(x->pool, x->type));
  return expr_convert(expr_serial(combiner, variable, term), x->type);
}

bool is_serial_term(const Expr *x) { return x->uses & SERIAL_VARIABLES; }
