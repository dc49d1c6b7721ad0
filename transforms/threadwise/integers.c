// Writes an index as integer arithmetic, in an order that lets LLVM hoist the most.
//
// In 64 * workgroup + 8 * lane + 512 * trip + 3, the 3 is added last, and becomes an instruction's offset.
// The trip's share comes before it, so that all the rest is computed once, outside the loop.
#include "transforms/threadwise/lane.h"

#include "dialect/sized.h"
#include "support/numbers.h"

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

MlirValue emit_integer(Lane *l, Builder *b, const Index *index, MlirType type) {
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
MlirValue emit_nonnegative(Lane *l, Builder *b, const Index *index) {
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
