// Searches through expressions.
#include "scalar/rewrite.h"

#include "support/numbers.h"

void nodes_add_index(Nodes *nodes, const Index *index) {
  for (int i = 0; i < index->count; i++) {
    const Term *term = index->summands[i].term;
    if (term->operand)
      nodes_add_index(nodes, term->operand);
    else if (term->symbol)
      nodes_add(nodes, term->symbol);
  }
}

void nodes_add(Nodes *nodes, const Expr *x) {
  if (table_get(&nodes->seen, x))
    return;
  if (!nodes->seen.arena)
    nodes->seen.arena = x->pool->arena;
  table_put(&nodes->seen, x, x);
  if (x->index)
    nodes_add_index(nodes, x->index);
  for (int i = 0; i < opcodes[x->opcode].arity; i++)
    nodes_add(nodes, x->operands[i]);
  PUSH(nodes->seen.arena, nodes->nodes, x);
}

Exprs nodes_with(const Nodes *nodes, Opcode opcode) {
  Exprs found = {};
  for (int i = 0; i < nodes->nodes.count; i++)
    if (nodes->nodes.at[i]->opcode == opcode)
      PUSH(nodes->nodes.at[i]->pool->arena, found, nodes->nodes.at[i]);
  return found;
}

Exprs nodes_of_rows(const Nodes *nodes) {
  Exprs found = {};
  for (int i = 0; i < nodes->nodes.count; i++)
    if (needs_whole_row(nodes->nodes.at[i]))
      PUSH(nodes->nodes.at[i]->pool->arena, found, nodes->nodes.at[i]);
  return found;
}

Exprs expr_find_all(const Expr *x, Opcode opcode) {
  Arena scratch = {};
  Nodes all = {.seen.arena = &scratch};
  nodes_add(&all, x);
  Exprs found = nodes_with(&all, opcode);
  arena_free(&scratch);
  return found;
}

bool expr_reads(const Expr *x, MlirValue source) {
  Exprs reads = expr_find_all(x, EXPR_READ);
  for (int i = 0; i < reads.count; i++)
    if (mlirValueEqual(reads.at[i]->value, source))
      return true;
  return false;
}

bool expr_has_sizes(const Expr *x) {
  Arena scratch = {};
  Nodes all = {.seen.arena = &scratch};
  nodes_add(&all, x);
  bool found = false;
  for (int i = 0; !found && i < all.nodes.count; i++)
    found = all.nodes.at[i]->index && has_sizes(all.nodes.at[i]->index);
  arena_free(&scratch);
  return found;
}

static int64_t node_size(const Expr *x) {
  enum { ORDINARY_INDEX_TERMS = 64 };
  if (x->index)
    return 1 + larger(0, x->index->total_terms - ORDINARY_INDEX_TERMS);
  bool converts = x->opcode == EXPR_CONVERT || x->opcode == EXPR_NARROW;
  return converts && type_is_float(x->type) && type_is_float(x->operands[0]->type) ? 0 : 1;
}

int expr_size(const Expr *x) {
  Arena scratch = {};
  Nodes all = {.seen.arena = &scratch};
  nodes_add(&all, x);
  int64_t size = 0;
  for (int i = 0; i < all.nodes.count; i++)
    size += node_size(all.nodes.at[i]);
  arena_free(&scratch);
  return (int)smaller(size, INT32_MAX);
}
