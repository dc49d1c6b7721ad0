// The vector work of a low-bit product: widening before its instructions, and scaling after them. Done in one
// piece, either would leave the matrix unit idle.
#include "transforms/interleave/interleave.h"

#include "dialect/rock.h"
#include "support/numbers.h"

#include <string.h>

typedef struct {
  Arena *arena;
  Table members; // of the stretch
  Table origins; // by op
  Table listed;
} Search;

// What an op's result is computed from.
typedef struct {
  bool has_read;
  int last_product; // counted from 1
} Sources;

static Sources sources_of(Search *s, MlirOperation op) {
  if (!op.ptr || !table_get(&s->members, op.ptr))
    return (Sources){};
  const Sources *known = table_get(&s->origins, op.ptr);
  if (known)
    return *known;
  Sources all = {.has_read = work_of(op) == WORK_READ};
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++) {
    Sources own = sources_of(s, defining_op(op_operand(op, i)));
    all = (Sources){all.has_read || own.has_read, (int)larger(all.last_product, own.last_product)};
  }
  table_put(&s->origins, op.ptr, arena_copy(s->arena, &all, sizeof all));
  return all;
}

static Search search_in(Arena *arena, Operations ops, Operations products) {
  Search s = {
      .arena = arena, .members = {.arena = arena}, .origins = {.arena = arena}, .listed = {.arena = arena}};
  for (int i = 0; i < ops.count; i++)
    table_put(&s.members, ops.at[i].ptr, &s);
  for (int i = 0; i < products.count; i++)
    table_put(&s.origins, products.at[i].ptr,
              arena_copy(arena, &(Sources){.last_product = i + 1}, sizeof(Sources)));
  return s;
}

bool takes_no_instruction(MlirOperation op) {
  return strncmp(op_name(op).data, "vector.", strlen("vector.")) == 0;
}

static void list_widening(Search *s, MlirOperation op, bool is_computed_with, WideningWork *work) {
  Sources sources = sources_of(s, op);
  if (!sources.has_read || sources.last_product || table_get(&s->listed, op.ptr))
    return;
  bool is_read = work_of(op) == WORK_READ, computes = !is_read && !takes_no_instruction(op);
  if (is_computed_with || computes)
    table_put(&s->listed, op.ptr, s);
  bool needs_read = false;
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++) {
    needs_read |= sources_of(s, defining_op(op_operand(op, i))).has_read;
    list_widening(s, defining_op(op_operand(op, i)), is_computed_with || computes, work);
  }
  if (is_read && is_computed_with && !needs_read)
    PUSH(s->arena, work->reads, op);
  else if (computes || (is_read && is_computed_with))
    PUSH(s->arena, work->arithmetic, op);
}

WideningWork widening_for(Arena *arena, Operations ops, Operations products) {
  Search s = search_in(arena, ops, products);
  WideningWork work = {};
  for (int i = 0; i < products.count; i++)
    for (int operand = GEMM_A; operand <= GEMM_B; operand++)
      list_widening(&s, defining_op(op_operand(products.at[i], operand)), false, &work);
  return work;
}

Operations *scaling_after(Arena *arena, Operations ops, Operations products, MlirOperation border) {
  Search s = search_in(arena, ops, products);
  Operations *after = NEW(arena, Operations, products.count);
  for (int i = 0; op_is(border, "scf.yield") && i < mlirOperationGetNumOperands(border); i++) {
    MlirOperation maker = defining_op(op_operand(border, i));
    int last = sources_of(&s, maker).last_product;
    if (last && work_of(maker) != WORK_MATRIX)
      PUSH(arena, after[last - 1], maker);
  }
  return after;
}
