#include "dialect/emit.h"

#include "dialect/rock.h"
#include "dialect/sized.h"
#include "support/numbers.h"

#include "mlir-c/AffineMap.h"

#include <stdlib.h>

Builder *here(Emitter *emitter) { return &emitter->scope->builder; }

void scope_open(Emitter *emitter, Builder inner, Uses binds) {
  Scope *scope = NEW(inner.arena, Scope, 1), *outer = emitter->scope;
  *scope = (Scope){.outer = outer,
                   .builder = inner,
                   .binds = binds | USES(VARIABLE_LOCAL),
                   .emitted = {.arena = inner.arena}};
  if (outer) {
    scope->outer_resumes_before = outer->builder.before;
    outer->builder.before = mlirBlockGetParentOperation(inner.block);
  }
  emitter->scope = scope;
}

void scope_bind(Emitter *emitter, int variable, MlirValue value) {
  emitter->scope->binds |= USES(variable);
  emitter->scope->variables[variable] = value;
}

void scope_close(Emitter *emitter) {
  Scope *closed = emitter->scope;
  emitter->scope = closed->outer;
  if (closed->outer)
    closed->outer->builder.before = closed->outer_resumes_before;
}

static Scope *scope_for(Emitter *emitter, Uses uses) {
  Scope *scope = emitter->scope;
  while (scope->outer && !scope->is_sealed && !(scope->binds & uses))
    scope = scope->outer;
  return scope;
}

MlirValue variable_value(Emitter *emitter, int variable) {
  Scope *scope = emitter->scope;
  while (!scope->variables[variable].ptr)
    scope = scope->outer;
  return scope->variables[variable];
}

// A serial reduction may lie inside another that has the same variable, and hides what was made of that.
static MlirValue emitted_with(Emitter *emitter, const void *key, Uses uses) {
  for (Scope *scope = emitter->scope; scope; scope = scope->outer) {
    MlirValue value = {table_get(&scope->emitted, key)};
    if (value.ptr || scope->binds & uses & SERIAL_VARIABLES)
      return value;
  }
  return (MlirValue){};
}

MlirValue emitted_value(Emitter *emitter, const void *key) { return emitted_with(emitter, key, 0); }

MlirValue remember_value(Scope *scope, const void *key, MlirValue value) {
  table_put(&scope->emitted, key, value.ptr);
  return value;
}

static MlirValue emit_term(Emitter *emitter, const Term *term) {
  if (term->kind == TERM_VARIABLE)
    return variable_value(emitter, (int)term->number);
  MlirValue value = emitted_with(emitter, term, term->uses);
  if (value.ptr)
    return value;
  Scope *scope = scope_for(emitter, term->uses);
  if (term->kind == TERM_SIZE)
    return remember_value(
        scope, term,
        build_size(&scope->builder, index_of_term(&emitter->pool->indices, term), emitter->pool->index));
  value = emit_expr(emitter, term->symbol);
  MlirContext context = scope->builder.context;
  return remember_value(scope, term,
                        BUILD(&scope->builder, &rock_as_index_op, .groups = {VALUES(value)},
                              .attributes = {{"low", integer_attribute(context, 64, term->range.low)},
                                             {"high", integer_attribute(context, 64, term->range.high)}}));
}

// Sizes are a map's symbols, and all else its dimensions.
typedef struct {
  Values dimensions, sizes;
} Inputs;

static MlirAffineExpr affine_input(Emitter *emitter, const Term *term, Inputs *all) {
  Values *inputs = term->kind == TERM_SIZE ? &all->sizes : &all->dimensions;
  MlirValue value = emit_term(emitter, term);
  int position = 0;
  while (position < inputs->count && !mlirValueEqual(inputs->at[position], value))
    position++;
  if (position == inputs->count)
    PUSH(emitter->pool->arena, *inputs, value);
  MlirContext context = emitter->pool->context;
  return term->kind == TERM_SIZE ? mlirAffineSymbolExprGet(context, position)
                                 : mlirAffineDimExprGet(context, position);
}

static MlirAffineExpr affine_of(Emitter *emitter, const Index *index, Inputs *inputs);

static MlirAffineExpr affine_of_term(Emitter *emitter, const Term *term, Inputs *inputs) {
  if (!term->operand)
    return affine_input(emitter, term, inputs);
  MlirAffineExpr left = affine_of(emitter, term->operand, inputs);
  MlirAffineExpr right = term->size ? affine_input(emitter, term->size, inputs)
                                    : mlirAffineConstantExprGet(emitter->pool->context, term->number);
  if (term->kind == TERM_TIMES_SIZE)
    return mlirAffineMulExprGet(left, right);
  bool is_quotient = term->kind == TERM_QUOTIENT || term->kind == TERM_DIV_SIZE;
  return is_quotient ? mlirAffineFloorDivExprGet(left, right) : mlirAffineModExprGet(left, right);
}

// Writes the largest stride first, as people do.
static MlirAffineExpr affine_of(Emitter *emitter, const Index *index, Inputs *inputs) {
  MlirContext context = emitter->pool->context;
  MlirAffineExpr sum = mlirAffineConstantExprGet(context, 0);
  bool *written = NEW(emitter->pool->arena, bool, index->count);
  for (int round = 0; round < index->count; round++) {
    int next = -1;
    for (int i = 0; i < index->count; i++)
      if (!written[i] && (next < 0 || llabs(index->summands[i].stride) > llabs(index->summands[next].stride)))
        next = i;
    written[next] = true;
    MlirAffineExpr factor = affine_of_term(emitter, index->summands[next].term, inputs);
    sum = mlirAffineAddExprGet(
        sum, mlirAffineMulExprGet(factor, mlirAffineConstantExprGet(context, index->summands[next].stride)));
  }
  return mlirAffineAddExprGet(sum, mlirAffineConstantExprGet(context, index->constant));
}

// The parts of an op that holds `index` as its map.
static OpParts indexed_parts(Emitter *emitter, const Index *index) {
  OpParts parts = {};
  Inputs inputs = {};
  MlirAffineExpr expr = affine_of(emitter, index, &inputs);
  parts.attributes[0].name = "map";
  parts.attributes[0].value = mlirAffineMapAttrGet(
      mlirAffineMapGet(emitter->pool->context, inputs.dimensions.count, inputs.sizes.count, 1, &expr));
  parts.groups[ACCESS_INDICES] = inputs.dimensions;
  for (int i = 0; i < inputs.sizes.count; i++)
    PUSH(emitter->pool->arena, parts.groups[ACCESS_INDICES], inputs.sizes.at[i]);
  return parts;
}

static OpParts access_parts(Emitter *emitter, MlirValue buffer, const Index *index, const Expr *guard) {
  OpParts parts = indexed_parts(emitter, index);
  PUSH(emitter->pool->arena, parts.groups[ACCESS_BUFFER], buffer);
  PUSH(emitter->pool->arena, parts.groups[ACCESS_GUARD], emit_guard(emitter, guard));
  return parts;
}

static MlirValue emit_serial_op(Emitter *emitter, Builder *b, const Expr *x) {
  MlirOperation op =
      BUILD_OP(b, &rock_serial_op, .type = x->type,
               .attributes = {{"combiner", string_attribute(b->context, opcodes[x->integer].name)},
                              {"count", integer_attribute(b->context, 64, x->index->range.high + 1)}});
  Builder body = build_block(b, op, 0, TYPES(emitter->pool->index));
  scope_open(emitter, body, 0);
  scope_bind(emitter, (int)x->index->summands[0].term->number, block_argument(&body, 0));
  MlirValue term = emit_expr(emitter, x->operands[0]);
  BUILD_OP(here(emitter), &rock_yield_op, .groups = {VALUES(term)});
  scope_close(emitter);
  return op_result(op, 0);
}

// A variable, a size or a value, as it is.
static bool is_one_input(const Index *index) {
  const Term *term = index->summands[0].term;
  return !term->operand && index == index_of_term(index->pool, term);
}

static MlirValue build_typed(Builder *b, const OpDef *def, OpParts parts, MlirType type) {
  parts.type = type;
  return op_result(build_row_op(b, def, &parts), 0);
}

static MlirValue emit_scalar_op(Emitter *emitter, Builder *b, const Expr *x) {
  if (x->opcode == EXPR_SERIAL)
    return emit_serial_op(emitter, b, x);
  if (x->opcode == EXPR_SORTED)
    return BUILD(b, &rock_sorted_op, .groups = {VALUES(emit_expr(emitter, x->operands[0]))}, .type = x->type);
  if (needs_whole_row(x))
    return BUILD(b, x->opcode == EXPR_PREFIX ? &rock_prefix_op : &rock_reduction_op,
                 .groups = {VALUES(emit_expr(emitter, x->operands[0]))}, .type = x->type,
                 .attributes = {{"combiner", string_attribute(b->context, opcodes[x->integer].name)}});
  const Index *index = x->index;
  if (x->opcode == EXPR_INDEX && mlirTypeIsAIndex(x->type) && is_one_input(index))
    return emit_term(emitter, index->summands[0].term);
  if (x->opcode == EXPR_READ)
    return build_typed(b, &rock_read_op, access_parts(emitter, x->value, index, x->operands[0]), x->type);
  const OpDef *def = x->opcode == EXPR_INDEX ? &rock_index_op : &rock_nonnegative_op;
  return build_typed(b, def, indexed_parts(emitter, index), x->type);
}

Emitter emitter_create(ExprPool *pool, Builder outermost) {
  enum { TO_NEAREST_EVEN = 0 }; // as arith numbers it
  Emitter emitter = {.pool = pool,
                     .emit_leaf = emit_scalar_op,
                     .rounding = integer_attribute(pool->context, 32, TO_NEAREST_EVEN)};
  scope_open(&emitter, outermost, 0);
  return emitter;
}

static const char *conversion_name(MlirType from, MlirType to, bool widens, bool is_signed) {
  if (type_is_float(from) && type_is_float(to))
    return widens ? "arith.extf" : "arith.truncf";
  if (type_is_float(from))
    return "arith.fptosi";
  if (type_is_float(to))
    return is_signed ? "arith.sitofp" : "arith.uitofp";
  if (mlirTypeIsAIndex(element_type(from)) || mlirTypeIsAIndex(element_type(to)))
    return "arith.index_cast";
  if (!widens)
    return "arith.trunci";
  return is_signed ? "arith.extsi" : "arith.extui";
}

static MlirValue emit_conversion(Builder *b, MlirValue x, MlirType to, bool is_signed) {
  MlirType from = type_of(x);
  bool widens = type_bits(to) > type_bits(from);
  if (type_is_float(from) && type_is_float(to) && type_bits(to) == type_bits(from)) {
    MlirType f32 = vector_type(mlirF32TypeGet(b->context), (int)element_count(to));
    return emit_conversion(b, emit_conversion(b, x, f32, true), to, true);
  }
  return build_cast(b, conversion_name(from, to, widens, is_signed), x, to);
}

static MlirValue emit_arithmetic(Emitter *emitter, Builder *b, const Expr *x) {
  const OpcodeRow *row = &opcodes[x->opcode];
  MlirValue operands[3] = {};
  int width = 1;
  for (int i = 0; i < row->arity; i++) {
    operands[i] = emit_expr(emitter, x->operands[i]);
    width = (int)larger(width, element_count(type_of(operands[i])));
  }
  for (int i = 0; i < row->arity; i++)
    if (element_count(type_of(operands[i])) < width)
      operands[i] = build_splat(b, operands[i], width);
  MlirType type = vector_type(x->type, width);
  if (x->opcode == EXPR_CONVERT || x->opcode == EXPR_CONVERT_UNSIGNED)
    return emit_conversion(b, operands[0], type, x->opcode == EXPR_CONVERT);

  if (x->opcode == EXPR_NARROW)
    return BUILD(b, "arith.truncf", .operands = {operands, 1}, .type = type,
                 .attributes = {{"roundingmode", emitter->rounding}});

  bool real = type_is_float(x->operands[0]->type), compares = x->opcode >= EXPR_EQUAL && x->opcode < EXPR_ADD;
  bool relaxed = real && x->opcode >= EXPR_ADD && x->opcode <= EXPR_DIVIDE;
  int predicate = real ? row->float_predicate : row->integer_predicate;
  return BUILD(b, real ? row->float_op : row->integer_op, .operands = {operands, row->arity}, .type = type,
               .attributes = {
                   {"predicate", compares ? integer_attribute(b->context, 64, predicate) : (MlirAttribute){}},
                   {"fastmath", relaxed ? emitter->fastmath : (MlirAttribute){}}});
}

MlirValue emit_expr(Emitter *emitter, const Expr *x) {
  MlirValue value = x->opcode == EXPR_VALUE ? x->value : emitted_with(emitter, x, x->uses);
  if (value.ptr)
    return value;
  Scope *innermost = emitter->scope, *scope = scope_for(emitter, x->uses);
  Builder *b = &scope->builder;
  if (x->opcode == EXPR_SERIAL) // it opens a scope of its own there
    emitter->scope = scope;
  if (x->opcode == EXPR_CONSTANT)
    value = type_is_float(x->type) ? build_real(b, x->type, x->real) : build_integer(b, x->type, x->integer);
  else if (x->opcode < EXPR_SELECT)
    value = emitter->emit_leaf(emitter, b, x);
  else
    value = emit_arithmetic(emitter, b, x);
  emitter->scope = innermost;
  return remember_value(scope, x, value);
}

MlirValue emit_index(Emitter *emitter, const Index *index, MlirType type) {
  return emit_expr(emitter, expr_index(index, type));
}

MlirValue emit_guard(Emitter *emitter, const Expr *guard) {
  return expr_is_true(guard) ? (MlirValue){} : emit_expr(emitter, guard);
}

void emit_region(Emitter *emitter, MlirOperation op, int position, Uses axes, Types arguments,
                 Region region) {
  ExprPool *pool = emitter->pool;
  Builder outer = builder_before(pool->arena, op), inner = build_block(&outer, op, position, (Types){});
  scope_open(emitter, inner, axes);
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    if (axes & USES(axis))
      scope_bind(emitter, axis, mlirBlockAddArgument(inner.block, pool->index, inner.location));
  for (int i = 0; i < arguments.count; i++)
    remember_value(emitter->scope, expr_argument(pool, i, arguments.at[i]),
                   mlirBlockAddArgument(inner.block, arguments.at[i], inner.location));

  // Every read comes before the first write, which may be to the same place.
  Values yields = {}, written = {};
  for (int i = 0; i < region.yields.count; i++)
    PUSH(pool->arena, yields, emit_expr(emitter, region.yields.at[i]));
  for (int i = 0; i < region.writes.count; i++)
    PUSH(pool->arena, written, emit_expr(emitter, region.writes.at[i].value));
  for (int i = 0; i < region.writes.count; i++) {
    const Write *write = &region.writes.at[i];
    OpParts parts = access_parts(emitter, write->buffer, write->index, write->guard);
    parts.groups[WRITE_VALUE] = (Values){&written.at[i], 1};
    build_row_op(&inner, &rock_write_op, &parts);
  }
  BUILD_OP(&inner, &rock_yield_op, .groups = {yields});
  scope_close(emitter);
}
