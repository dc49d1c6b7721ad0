// Evaluates an expression for several neighbouring elements at once, as a vector.
//
// A read whose elements are one aligned run is one load. Any other is cut in halves until the pieces are, or
// is picked from the runs around it.
#include "transforms/threadwise/lane.h"

#include "dialect/sized.h"
#include "support/numbers.h"

#include <stdlib.h>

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
  return emit_load(l, b, x, start, width);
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

void emit_write(Lane *l, Write write, int width) {
  if (expr_is(write.guard, 0))
    return;
  const Index *start = access_start(l, write.buffer, write.index, write.guard, width);
  for (int first = 0; !start && first < width; first += width / 2) {
    Half half = {.l = l, .first = first, .count = width / 2};
    Rewrite rewrite = halving(&half);
    emit_write(l, rewrite_write(&rewrite, write), half.count);
  }
  if (start)
    emit_store(l, write, start, width);
}
