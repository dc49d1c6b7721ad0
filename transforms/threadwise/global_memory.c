// Makes one load, store or copy instruction of a run of elements in global memory.
//
// Its address is in three parts, which AMD's buffer instructions add by themselves. In bytes,
//
//   4096 * workgroup  +  512 * trip  +  16 * lane + 8
//   base                 step           offset
//
// Only the offset takes a vector register, and only the step changes in the loop. A guard is cut likewise,
// into `valid`, which is the same for all lanes, and `live`.
#include "transforms/threadwise/lane.h"

#include "dialect/rock.h"
#include "support/numbers.h"

typedef struct {
  const Index *base, *step, *offset; // in bytes
} Address;

// The lane's offset must lie in [0, 2^31) to be checked against a buffer's size; the base takes what would
// not.
static Address split_address(const Index *bytes, bool may_step) {
  const Index *lanes = index_part(bytes, PER_LANE), *offset = index_plus(lanes, bytes->constant);
  if (!index_fits(offset, 0, INT32_MAX - GRANULE_BYTES))
    offset = index_plus(lanes, -lanes->range.low);
  const Index *shared = index_subtract(bytes, offset),
              *step = index_part(shared, USES(VARIABLE_TRIP) | SERIAL_VARIABLES);
  if (!may_step || !step->count || !index_fits(step, 0, INT32_MAX - GRANULE_BYTES - offset->range.high))
    return (Address){.base = shared, .step = nullptr, .offset = offset};
  return (Address){.base = index_subtract(shared, step), .step = step, .offset = offset};
}

static bool may_shed_constant(Summand summand);

// Its own, a symbol's, or the number of a trip once the loop is unrolled.
static bool may_hold_constant(const Index *x) {
  bool holds = x->constant || x->uses & (USES(VARIABLE_TILE) | USES(VARIABLE_TRIP) | SERIAL_VARIABLES);
  for (int i = 0; i < x->count; i++)
    holds |= x->summands[i].term->symbol || may_shed_constant(x->summands[i]);
  return holds;
}

// LLVM may turn (x + 2) mod 5 into x - 5 q + 2, and 5 ((x + 2) div 5) into x - r + 2. By a power of two, both
// are masks instead.
static bool may_shed_constant(Summand summand) {
  const Term *term = summand.term;
  bool is_mask = power_of_two_factor(term->number) == term->number;
  switch (term->kind) {
  case TERM_TIMES_SIZE:
    return term->operand->summands[0].term->symbol || may_shed_constant(term->operand->summands[0]);
  case TERM_MOD_SIZE: return true;
  case TERM_REMAINDER: return !is_mask && may_hold_constant(term->operand);
  case TERM_QUOTIENT:
    return !is_mask && summand.stride % term->number == 0 && may_hold_constant(term->operand);
  default: return false;
  }
}

// A symbol such as x + 128 is in range, but what is left when its constant moves away need not be. LLVM takes
// constants out of a clamp too.
static bool has_negative_part(const Index *offset) {
  for (int i = 0; i < offset->count; i++) {
    const Expr *symbol = offset->summands[i].term->symbol;
    if (offset->summands[i].stride < 0 || offset->summands[i].term->range.low < 0 ||
        may_shed_constant(offset->summands[i]) || (symbol && symbol->opcode != EXPR_XOR))
      return true;
  }
  return false;
}

static void join_guard(const Expr *condition, Uses of_lanes, const Expr **live, const Expr **valid) {
  if (condition->uses & of_lanes)
    *live = expr_and(*live, condition);
  else
    *valid = expr_and(*valid, condition);
}

static OpParts access_parts(Lane *l, MlirValue buffer, const Index *start, const Expr *guard, bool may_step) {
  Emitter *emitter = &l->emitter;
  Address address = split_address(index_scale(start, type_bytes(type_of(buffer))), may_step);
  const Expr *valid = expr_bool(l->pool, true), *live = valid;
  Exprs conjuncts = with_taps_as_bits(expr_conjuncts(guard));
  // In a loop, what does not change joins the lanes' guard, which is then applied to the offset just once.
  Uses lasting = start->uses & USES(VARIABLE_TRIP) ? USES(VARIABLE_WORKGROUP) : 0;
  for (const Expr *const *x = conjuncts.at; x < conjuncts.at + conjuncts.count; x++)
    if (!((*x)->uses & USES(VARIABLE_TRIP)))
      join_guard(*x, PER_LANE | lasting, &live, &valid);
  for (const Expr *const *x = conjuncts.at; x < conjuncts.at + conjuncts.count; x++)
    if ((*x)->uses & USES(VARIABLE_TRIP))
      join_guard(*x, PER_LANE, &live, &valid);
  bool near = address.offset->range.high <= INT32_MAX - GRANULE_BYTES;
  OpParts parts = {
      .attributes = {{"whole_offset", flag_attribute(l->pool->context, has_negative_part(address.offset))}}};
  PUSH(l->pool->arena, parts.groups[GLOBAL_BUFFER], buffer);
  PUSH(l->pool->arena, parts.groups[GLOBAL_BASE], emit_index(emitter, address.base, l->pool->i64));
  PUSH(l->pool->arena, parts.groups[GLOBAL_STEP],
       address.step ? emit_index(emitter, address.step, l->pool->i32) : (MlirValue){});
  PUSH(l->pool->arena, parts.groups[GLOBAL_OFFSET],
       emit_index(emitter, address.offset, near ? l->pool->i32 : l->pool->i64));
  PUSH(l->pool->arena, parts.groups[GLOBAL_VALID], emit_guard(emitter, valid));
  PUSH(l->pool->arena, parts.groups[GLOBAL_LIVE], emit_guard(emitter, live));
  return parts;
}

const Index *access_start(const Lane *l, MlirValue buffer, const Index *index, const Expr *guard, int width) {
  int bytes = type_bytes(type_of(buffer));
  int64_t alignment = smaller(width, ceil_div(l->chip->access_alignment, bytes));
  return width * bytes <= GRANULE_BYTES ? run_start(index, guard, width, alignment) : nullptr;
}

MlirValue emit_load(Lane *l, Builder *b, const Expr *read, const Index *start, int width) {
  OpParts parts = access_parts(l, read->value, start, read->operands[0], true);
  parts.type = vector_type(read->type, width);
  MlirValue loaded = op_result(build_row_op(b, &rock_threadwise_load_op, &parts), 0);
  if (l->loads_ahead && read->uses & USES(VARIABLE_TRIP))
    op_set_attribute(defining_op(loaded), "ahead", flag_attribute(b->context, true));
  // Lengths and page numbers steer loops and form bases, so they belong in scalar registers.
  if (!(read->uses & PER_LANE) && same_type(parts.type, l->pool->i32))
    return BUILD(b, &rock_threadwise_uniform_op, .groups = {VALUES(loaded)}, .type = read->type);
  return loaded;
}

// A store takes no step: LLVM 22 omits a wait state after a wide store that has one.
void emit_store(Lane *l, Write write, const Index *start, int width) {
  MlirValue data = emit_vector(l, write.value, width);
  OpParts parts = access_parts(l, write.buffer, start, write.guard, false);
  parts.groups[GLOBAL_DATA] = (Values){&data, 1};
  build_row_op(here(&l->emitter), &rock_threadwise_store_op, &parts);
}

// The displacement is taken off both addresses, and the instruction adds it again.
bool emit_direct_copy(Lane *l, const Expr *read, int width, const Slot *slot, const Index *offset,
                      int displacement) {
  const Index *start = run_start(read->index, read->operands[0], width, width);
  if (!start)
    return false;
  OpParts parts = access_parts(l, read->value, index_plus(start, -displacement), read->operands[0], true);
  MlirValue index =
      emit_index(&l->emitter, index_plus(index_add(slot->start, offset), -displacement), l->pool->index);
  MlirContext context = l->pool->context;
  int64_t bytes = type_bytes(read->type);
  parts.groups[GLOBAL_DATA] = VALUES(slot->view);
  parts.groups[GLOBAL_LDS_INDEX] = VALUES(index);
  MlirOperation copy = build_row_op(here(&l->emitter), &rock_threadwise_load_to_lds_op, &parts);
  op_set_attribute(copy, "bytes", integer_attribute(context, 64, width * bytes));
  if (displacement)
    op_set_attribute(copy, "displacement", integer_attribute(context, 64, displacement * bytes));
  if (slot->ring.streamed)
    op_set_attribute(copy, "streamed", flag_attribute(context, true));
  return true;
}
