// Fusion skips the rounding of a 16-bit tensor that it does not store, but all readers must see one number.
// In
//
//   p = a * b        top = max(p)        p == top
//
// p is computed twice and never stored, while `top` is. That store rounds an element of p, so the comparison
// must round it too, or no element equals `top`. Each tensor's rounding is therefore marked with that tensor
// before fusion. Afterwards it is skipped, unless some readers see the tensor rounded and others would not.
#include "transforms/fusion/fusion.h"

const Expr *rounded_element(const Write *write, MlirValue mark) {
  const Expr *x = write->value;
  bool may_be_skipped = x->opcode == EXPR_CONVERT && is_narrow_float(x->type);
  return may_be_skipped ? expr_narrow(x->operands[0], x->type, mark) : x;
}

void mark_roundings(Graph *graph) {
  for (int i = 0; i < graph->kernels.count; i++) {
    Writes writes = graph->kernels.at[i]->writes;
    for (Write *write = writes.at; write < writes.at + writes.count; write++)
      write->value = rounded_element(write, write->result);
  }
}

typedef struct {
  Table rounded, unrounded; // the tensors that some reader sees so, if their marks are dropped
  Table fates;              // the pairs of an expression and its fate that have been followed
} Readings;

// Whether x gives this operand as it is, or with another sign.
static bool passes_on(const Expr *x, int operand) {
  switch (x->opcode) {
  case EXPR_SELECT: return operand > 0;
  case EXPR_PREFIX: return true;
  case EXPR_REDUCTION: return x->integer != EXPR_ADD && x->integer != EXPR_MULTIPLY;
  case EXPR_CONVERT: return type_is_float(x->type);
  case EXPR_NARROW:
  case EXPR_MAXIMUM:
  case EXPR_MINIMUM:
  case EXPR_MAXIMUM_NUMBER:
  case EXPR_MINIMUM_NUMBER:
  case EXPR_NEGATE:
  case EXPR_ABS: return true;
  default: return false;
  }
}

static void follow(Readings *readings, const Expr *x, MlirType kept_as);

static void follow_index(Readings *readings, const Index *index) {
  for (int i = 0; i < index->count; i++) {
    const Term *term = index->summands[i].term;
    if (term->operand)
      follow_index(readings, term->operand);
    else if (term->symbol)
      follow(readings, term->symbol, (MlirType){});
  }
}

// `kept_as` is the type in which x ends up, in memory or in a matrix instruction. It is null if x is only
// computed with. A tensor that is kept in a wider type counts as both, since a later cast may round it.
static void follow(Readings *readings, const Expr *x, MlirType kept_as) {
  const void *fate[] = {x, kept_as.ptr};
  size_t known = readings->fates.count;
  table_intern(&readings->fates, fate, sizeof fate);
  if (readings->fates.count == known)
    return;
  bool is_marked = x->opcode == EXPR_NARROW && x->value.ptr;
  if (is_marked && kept_as.ptr)
    table_put(&readings->rounded, x->value.ptr, x);
  if (is_marked && !same_type(kept_as, x->type))
    table_put(&readings->unrounded, x->value.ptr, x);
  if (x->opcode == EXPR_NARROW && !is_marked)
    kept_as = x->type;
  if (x->index)
    follow_index(readings, x->index);
  for (int i = 0; i < opcodes[x->opcode].arity; i++)
    follow(readings, x->operands[i], passes_on(x, i) ? kept_as : (MlirType){});
}

static void follow_kernel(Readings *readings, const Kernel *kernel) {
  for (int i = 0; i < kernel_forms[kernel->kind].yielding; i++)
    follow(readings, kernel->regions[i], kernel->regions[i]->type);
  for (const Write *write = kernel->writes.at; write < kernel->writes.at + kernel->writes.count; write++) {
    follow(readings, write->value, write->value->type);
    follow(readings, write->guard, (MlirType){});
    follow_index(readings, write->index);
  }
}

static const Expr *settle(Rewrite *rewrite, const Expr *x) {
  const Readings *readings = rewrite->context;
  if (x->opcode != EXPR_NARROW || !x->value.ptr)
    return x;
  bool would_differ =
      table_get(&readings->rounded, x->value.ptr) && table_get(&readings->unrounded, x->value.ptr);
  return would_differ ? expr_narrow(x->operands[0], x->type, (MlirValue){})
                      : expr_convert(x->operands[0], x->type);
}

void settle_roundings(Graph *graph) {
  Arena *arena = graph->pool->arena;
  Readings readings = {.rounded = {.arena = arena}, .unrounded = {.arena = arena}, .fates = {.arena = arena}};
  for (int i = 0; i < graph->kernels.count; i++)
    follow_kernel(&readings, graph->kernels.at[i]);
  for (int i = 0; i < graph->kernels.count; i++)
    *graph->kernels.at[i] =
        kernel_rewritten(graph->kernels.at[i], &(Rewrite){.visit = settle, .context = &readings});
}
