// Indices as integer arithmetic, and reads and writes as loads and stores.
#include "transforms/threadwise/lane.h"

#include "dialect/rock.h"
#include "dialect/sized.h"
#include "support/numbers.h"

#include <stdlib.h>

static MlirType type_for(const Lane *l, const Index *index) {
  return index_fits(index, INT32_MIN, INT32_MAX) ? l->pool->i32 : l->pool->i64;
}

// A division by a size takes some 30 instructions, so the host computes its inverse. With l = log2(d),
// rounded up, x div d is x * ceil(2^(31 + l) / d) >> (31 + l) for every x below 2^31.
static MlirValue emit_quotient(Lane *l, Builder *b, const Index *x, const Index *divisor) {
  enum { WORD_BITS = 32 };
  Emitter *emitter = &l->emitter;
  MlirType i32 = l->pool->i32, i64 = l->pool->i64;
  const Index *bits = size_log2(divisor), *scale = size_exp2(index_plus(bits, WORD_BITS - 1));
  const Index *inverse =
      size_named(size_div(index_plus(index_add(scale, divisor), -1), divisor), (Range){1, UINT32_MAX});
  MlirValue whole = emit_index(emitter, x, i32),
            narrow = build_cast(b, "arith.trunci", emit_index(emitter, inverse, i64), i32);
  MlirValue twice = build_cast(b, "arith.extui", build_binary(b, "arith.addi", whole, whole), i64);
  MlirValue product = build_binary(b, "arith.muli", twice, build_cast(b, "arith.extui", narrow, i64));
  MlirValue high =
      build_binary(b, "arith.shrui", product, emit_expr(emitter, expr_integer(l->pool, i64, WORD_BITS)));
  return build_binary(b, "arith.shrui", build_cast(b, "arith.trunci", high, i32),
                      emit_index(emitter, bits, i32));
}

static MlirValue emit_division(Lane *l, Builder *b, const Term *term) {
  Emitter *emitter = &l->emitter;
  const Index *x = term->operand;
  const Index *divisor =
      term->size ? index_of_term(x->pool, term->size) : index_constant(x->pool, term->number);
  bool is_narrow = index_fits(x, INT32_MIN, INT32_MAX) && index_fits(divisor, 1, INT32_MAX / 2);
  if (term->kind == TERM_DIV_SIZE && is_narrow)
    return emit_quotient(l, b, x, divisor);
  if (term->kind == TERM_MOD_SIZE && is_narrow) {
    MlirValue quotient = emit_index(emitter, index_div_by(x, divisor), l->pool->i32);
    MlirValue whole = build_binary(b, "arith.muli", quotient, emit_index(emitter, divisor, l->pool->i32));
    return build_binary(b, "arith.subi", emit_index(emitter, x, l->pool->i32), whole);
  }
  MlirType type = term->size ? l->pool->i64 : type_for(l, x);
  bool is_quotient = term->kind == TERM_QUOTIENT || term->kind == TERM_DIV_SIZE;
  return build_binary(b, is_quotient ? "arith.divui" : "arith.remui", emit_index(emitter, x, type),
                      emit_index(emitter, divisor, type));
}

static MlirValue emit_term(Lane *l, Builder *b, const Term *term, MlirType type) {
  switch (term->kind) {
  case TERM_SYMBOL: return emit_expr(&l->emitter, expr_convert(term->symbol, type));
  case TERM_VARIABLE: return variable_value(&l->emitter, (int)term->number);
  case TERM_SIZE: return build_size(b, index_of_term(&l->pool->indices, term), type);
  case TERM_TIMES_SIZE: {
    MlirValue factor = emit_index(&l->emitter, term->operand, type);
    return build_binary(b, "arith.muli", factor,
                        emit_index(&l->emitter, index_of_term(&l->pool->indices, term->size), type));
  }
  default: return build_cast(b, "arith.trunci", emit_division(l, b, term), type);
  }
}

// What to add last: the constant, which can become an instruction's offset; else what changes in the loop, so
// that the rest is hoisted; else what differs between lanes, so that the rest is scalar work.
static const Index *last_addend(const Index *index) {
  if (index->constant)
    return index_constant(index->pool, index->constant);
  const Uses groups[] = {USES(VARIABLE_LOCAL), USES(VARIABLE_TRIP), PER_LANE};
  for (int i = 0; i < COUNT(groups); i++) {
    const Index *part = index_part(index, groups[i]);
    if (part->count && part != index)
      return part;
  }
  Summand last = index->summands[index->count - 1];
  return index_scale(index_of_term(index->pool, last.term), last.stride);
}

static MlirValue emit_integer(Lane *l, Builder *b, const Index *index, MlirType type) {
  Emitter *emitter = &l->emitter;
  MlirType natural = type_for(l, index);
  if (!same_type(type, natural)) {
    const char *cast = type_bits(type) < type_bits(natural) ? "arith.trunci" : "arith.extsi";
    if (mlirTypeIsAIndex(type))
      cast = "arith.index_cast";
    return build_cast(b, cast, emit_index(emitter, index, natural), type);
  }
  const Index *last = last_addend(index);
  if (last != index) {
    MlirValue rest = emit_index(emitter, index_subtract(index, last), type);
    return build_binary(b, "arith.addi", rest, emit_index(emitter, last, type));
  }
  Summand only = index->summands[0];
  if (only.stride == 1)
    return emit_term(l, b, only.term, type);
  MlirValue term = emit_index(emitter, index_of_term(index->pool, only.term), type);
  return build_binary(b, "arith.muli", term, emit_expr(emitter, expr_integer(l->pool, type, only.stride)));
}

// The constant moves to the other side, so that a tile's registers share the sum.
static MlirValue emit_nonnegative(Lane *l, Builder *b, const Index *index) {
  const Index *sum = index_plus(index, -index->constant);
  MlirType type = index->constant == (int32_t)index->constant ? type_for(l, sum) : l->pool->i64;
  MlirValue value = emit_index(&l->emitter, sum, type);
  return BUILD(
      b, "arith.cmpi",
      .operands = VALUES(value, emit_expr(&l->emitter, expr_integer(l->pool, type, -index->constant))),
      .type = l->pool->i1,
      .attributes = {
          {"predicate", integer_attribute(b->context, 64, opcodes[EXPR_GREATER_EQUAL].integer_predicate)}});
}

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

// LLVM may turn (x + 2) mod 5 into x - 5 q + 2. By a power of two it is a mask instead.
static bool may_shed_constant(const Term *term) {
  if (term->kind == TERM_TIMES_SIZE)
    return term->operand->summands[0].term->symbol || may_shed_constant(term->operand->summands[0].term);
  if (term->kind == TERM_MOD_SIZE)
    return true;
  if (term->kind != TERM_REMAINDER || power_of_two_factor(term->number) == term->number)
    return false;
  bool sheds = term->operand->constant;
  for (int i = 0; i < term->operand->count; i++)
    sheds |= term->operand->summands[i].term->symbol || may_shed_constant(term->operand->summands[i].term);
  return sheds;
}

// A symbol such as x + 128 is in range, but what is left when its constant moves away need not be. LLVM takes
// constants out of a clamp too.
static bool has_negative_part(const Index *offset) {
  for (int i = 0; i < offset->count; i++) {
    const Expr *symbol = offset->summands[i].term->symbol;
    if (offset->summands[i].stride < 0 || offset->summands[i].term->range.low < 0 ||
        may_shed_constant(offset->summands[i].term) || (symbol && symbol->opcode != EXPR_XOR))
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

static const Index *access_start(const Lane *l, MlirValue buffer, const Index *index, const Expr *guard,
                                 int width) {
  int bytes = type_bytes(type_of(buffer));
  int64_t alignment = smaller(width, ceil_div(l->chip->access_alignment, bytes));
  return width * bytes <= GRANULE_BYTES ? run_start(index, guard, width, alignment) : nullptr;
}

typedef struct {
  Lane *l;
  int first, count;
} Half;

static const Expr *halve_value(Rewrite *rewrite, const Expr *x) {
  const Half *half = rewrite->context;
  if (x->opcode != EXPR_VALUE || !(x->uses & USES(VARIABLE_ELEMENT)))
    return x;
  MlirValue part = build_extract(here(&half->l->emitter), x->value, half->first, half->count);
  return expr_value(x->pool, part, half->count > 1 ? x->uses : x->uses & ~USES(VARIABLE_ELEMENT));
}

static Rewrite halving(Half *half) {
  const Index *element = index_plus(element_variable(half->l->pool, half->count), half->first);
  return (Rewrite){.variables = {[VARIABLE_ELEMENT] = element}, .visit = halve_value, .context = half};
}

static MlirValue emit_by_halves(Lane *l, Builder *b, const Expr *x) {
  int count = l->width / 2;
  MlirValue halves[2];
  for (int i = 0; i < 2; i++) {
    Half half = {.l = l, .first = i * count, .count = count};
    Rewrite rewrite = halving(&half);
    const Expr *part = rewrite_expr(&rewrite, x);
    l->width = count;
    halves[i] = emit_expr(&l->emitter, part);
    l->width = 2 * count;
    if (element_count(type_of(halves[i])) < count)
      halves[i] = build_splat(b, halves[i], count);
  }
  return build_concat(b, (Values){halves, 2});
}

typedef struct {
  MlirValue run;
  int place;
} Element;

// Loads the aligned run that holds one element of a read. Its neighbours find that run loaded.
static Element load_around(Lane *l, const Expr *read, int element) {
  Half one = {.l = l, .first = element, .count = 1};
  Rewrite rewrite = halving(&one);
  const Expr *x = rewrite_expr(&rewrite, read);
  int outer_width = l->width, width = 1;
  if (x->opcode == EXPR_READ) {
    int64_t alignment = index_alignment(index_plus(x->index, -x->index->constant));
    width = (int)gcd(gcd(alignment, count_unit(type_of(x->value))), GRANULE_BYTES / type_bytes(x->type));
  }
  int place = width > 1 ? (int)floor_mod(x->index->constant, width) : 0;
  if (width > 1)
    x = expr_read(x->value, index_add(index_plus(x->index, -place), element_variable(l->pool, width)),
                  x->operands[0]);
  MlirValue run = emit_vector(l, x, width);
  l->width = outer_width;
  return (Element){run, place};
}

MlirValue load_with_neighbours(Lane *l, const Expr *read) {
  l->width = 1;
  if (table_get(&l->written, read->value.ptr))
    return emit_expr(&l->emitter, read);
  Element element = load_around(l, read, 0);
  return build_extract(here(&l->emitter), element.run, element.place, 1);
}

// Elements that are near each other, but shifted or spread out, as the taps of a window are, or packed. What
// lies between them is loaded too, so nobody may be writing it.
static bool is_dense(const Lane *l, const Expr *read) {
  enum { MAX_STEP = 4 };
  if (read->opcode != EXPR_READ || table_get(&l->written, read->value.ptr) ||
      l->width * type_bytes(read->type) > GRANULE_BYTES)
    return false;
  const Index *moving = index_part(read->index, USES(VARIABLE_ELEMENT));
  if (moving->count != 1 || llabs(moving->summands[0].stride) > MAX_STEP)
    return false;
  const Term *term = moving->summands[0].term;
  bool shares_words = term->kind == TERM_QUOTIENT && term->uses == USES(VARIABLE_ELEMENT);
  return term->kind == TERM_VARIABLE || (shares_words && !type_is_float(read->type));
}

static MlirValue emit_from_runs(Lane *l, Builder *b, const Expr *read) {
  Values elements = {};
  for (int i = 0; i < l->width; i++) {
    Element element = load_around(l, read, i);
    PUSH(b->arena, elements, build_extract(b, element.run, element.place, 1));
  }
  return build_concat(b, elements);
}

MlirValue emit_lane_leaf(Emitter *emitter, Builder *b, const Expr *x) {
  Lane *l = (Lane *)emitter;
  if (x->opcode == EXPR_SERIAL)
    return emit_serial(l, x);
  int width = x->uses & USES(VARIABLE_ELEMENT) ? l->width : 1;
  if (x->opcode != EXPR_READ && width == 1)
    return x->opcode == EXPR_INDEX ? emit_integer(l, b, x->index, x->type) : emit_nonnegative(l, b, x->index);
  const Index *start =
      x->opcode == EXPR_READ ? access_start(l, x->value, x->index, x->operands[0], width) : nullptr;
  if (!start)
    return is_dense(l, x) ? emit_from_runs(l, b, x) : emit_by_halves(l, b, x);
  OpParts parts = access_parts(l, x->value, start, x->operands[0], true);
  parts.type = vector_type(x->type, width);
  MlirValue loaded = op_result(build_row_op(b, &rock_threadwise_load_op, &parts), 0);
  if (l->loads_ahead && x->uses & USES(VARIABLE_TRIP))
    op_set_attribute(defining_op(loaded), "ahead", flag_attribute(b->context, true));
  // Lengths and page numbers steer loops and form bases, so they belong in scalar registers.
  if (!(x->uses & PER_LANE) && same_type(parts.type, l->pool->i32))
    return BUILD(b, &rock_threadwise_uniform_op, .groups = {VALUES(loaded)}, .type = x->type);
  return loaded;
}

MlirValue emit_vector(Lane *l, const Expr *x, int width) {
  l->width = width;
  MlirValue value = emit_expr(&l->emitter, x);
  return element_count(type_of(value)) == width ? value : build_splat(here(&l->emitter), value, width);
}

void load_ahead(Lane *l, const Expr *read, int width) {
  l->width = width;
  bool is_in_pieces =
      is_dense(l, read) && !access_start(l, read->value, read->index, read->operands[0], width);
  for (int i = 0; is_in_pieces && i < width; i++)
    load_around(l, read, i);
  if (!is_in_pieces)
    emit_expr(&l->emitter, read);
}

// A store takes no step: LLVM 22 omits a wait state after a wide store that has one.
void emit_write(Lane *l, Write write, int width) {
  if (expr_is(write.guard, 0))
    return;
  const Index *start = access_start(l, write.buffer, write.index, write.guard, width);
  for (int first = 0; !start && first < width; first += width / 2) {
    Half half = {.l = l, .first = first, .count = width / 2};
    Rewrite rewrite = halving(&half);
    emit_write(l, rewrite_write(&rewrite, write), half.count);
  }
  if (!start)
    return;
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
