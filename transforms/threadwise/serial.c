// A serial reduction as a loop. The elements of a short vector share one.
#include "transforms/threadwise/lane.h"

#include "scalar/serial.h"
#include "support/numbers.h"

// Several terms in a trip have their loads in flight together, and neighbours among those become one.
static int terms_per_trip(const Expr *serial, int width) {
  enum { SMALL_TERM = 64, ELEMENTS_IN_FLIGHT = 16, MOST_TERMS = 8 };
  const Expr *term = serial->operands[0];
  if (serial_depth(term) || expr_size(term) > SMALL_TERM)
    return 1;
  return (int)smaller(larger(ELEMENTS_IN_FLIGHT / width, 2), MOST_TERMS);
}

typedef struct {
  const Expr *serial;
  int variable, width;
} Serial;

static MlirValue with_terms(Lane *l, const Serial *s, MlirValue total, const Index *first, int64_t count) {
  const Expr *sum = lane_value(l, total);
  for (int64_t i = 0; i < count; i++) {
    const Expr *term = s->serial->operands[0];
    if (index_plus(first, i) != s->serial->index)
      term = expr_substitute(term, s->variable, index_plus(first, i));
    sum = expr_combined((Opcode)s->serial->integer, sum, term);
  }
  return emit_vector(l, sum, s->width);
}

MlirValue emit_serial(Lane *l, const Expr *serial) {
  Emitter *emitter = &l->emitter;
  IndexPool *indices = &l->pool->indices;
  int outer_width = l->width;
  bool loads_ahead = l->loads_ahead;
  l->loads_ahead = false;
  Serial s = {.serial = serial,
              .variable = (int)serial->index->summands[0].term->number,
              .width = serial->uses & USES(VARIABLE_ELEMENT) ? l->width : 1};
  int64_t count = serial->index->range.high + 1, each = terms_per_trip(serial, s.width), trips = count / each;
  MlirValue total =
      emit_vector(l, reduction_identity(l->pool, (Opcode)serial->integer, serial->type), s.width);
  if (trips) {
    MlirValue first = emit_index(emitter, index_constant(indices, 0), l->pool->i32),
              end = emit_index(emitter, index_constant(indices, trips), l->pool->i32);
    Builder body;
    MlirOperation loop = build_for(here(emitter), first, end, VALUES(total), &body);
    scope_open(emitter, body, 0);
    scope_bind(emitter, s.variable, block_argument(&body, 0));
    const Index *trip = index_variable(indices, s.variable, (Range){0, trips - 1});
    total = with_terms(l, &s, block_argument(&body, 1), index_scale(trip, each), each);
    build_yield(here(emitter), VALUES(total));
    scope_close(emitter);
    total = op_result(loop, 0);
  }
  total = with_terms(l, &s, total, index_constant(indices, trips * each), count % each);
  l->width = outer_width;
  l->loads_ahead = loads_ahead;
  return total;
}
