#include "transforms/gridwise/accesses.h"

#include "support/numbers.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  Arena *arena;
  Axis axis;
  LIST(int64_t) cuts;
} Cutting;

static void add_cuts_of_index(Cutting *c, const Index *index);

// Notes where a term cuts the axis, and returns how far the axis goes for the term to rise by one.
static int64_t add_cuts(Cutting *c, const Term *term) {
  if (!term->operand)
    return term->kind == TERM_VARIABLE ? 1 : 0;
  if (term->size) {
    add_cuts_of_index(c, term->operand);
    return 0;
  }
  int64_t least = 0;
  for (const Summand *s = term->operand->summands; s < term->operand->summands + term->operand->count; s++) {
    int64_t weight = s->term->uses & USES(c->axis) ? add_cuts(c, s->term) : 0, cut;
    if (!weight || __builtin_mul_overflow(weight, term->number / gcd(term->number, s->stride), &cut))
      continue;
    PUSH(c->arena, c->cuts, cut);
    int64_t rise = term->kind == TERM_QUOTIENT ? cut : weight;
    least = least ? smaller(least, rise) : rise;
  }
  return least;
}

static void add_cuts_of_index(Cutting *c, const Index *index) {
  for (int i = 0; index && i < index->count; i++)
    if (index->summands[i].term->uses & USES(c->axis))
      add_cuts(c, index->summands[i].term);
}

static Nodes nodes_of(const Kernel *kernel, bool with_operands) {
  Nodes nodes = {};
  for (int i = 0; with_operands && i < kernel_forms[kernel->kind].yielding; i++)
    nodes_add(&nodes, kernel->regions[i]);
  for (int i = 0; i < kernel->writes.count; i++)
    nodes_add_write(&nodes, &kernel->writes.at[i]);
  return nodes;
}

AxisDigits digits_of_axis(const Kernel *kernel, Axis axis) {
  Cutting c = {.arena = kernel->pool->arena, .axis = axis, .cuts = {}};
  Exprs nodes = nodes_of(kernel, true).nodes;
  for (int i = 0; i < nodes.count; i++)
    add_cuts_of_index(&c, nodes.at[i]->index);
  for (int i = 0; i < kernel->writes.count; i++)
    add_cuts_of_index(&c, kernel->writes.at[i].index);
  AxisDigits digits = {};
  for (int64_t extent = kernel->extents.of[axis], weight = 1; weight < extent;) {
    int64_t next = extent;
    for (const int64_t *cut = c.cuts.at; cut < c.cuts.at + c.cuts.count; cut++)
      if (*cut > weight && *cut < next && *cut % weight == 0 && extent % *cut == 0)
        next = *cut;
    PUSH(c.arena, digits, (AxisDigit){.axis = axis, .weight = weight, .extent = next / weight});
    weight = next;
  }
  return digits;
}

static void add_access(const Kernel *kernel, Accesses *all, const Expr *read, bool is_write) {
  if (read->opcode != EXPR_READ)
    return;
  double count = 1, whole = (double)element_count(type_of(read->value));
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    count *= read->index->uses & USES(axis) ? (double)kernel->extents.of[axis] : 1;
  double bytes = type_bytes(read->type);
  for (Access *same = all->at; same < all->at + all->count; same++) {
    bool are_alike = mlirValueEqual(same->read->value, read->value) && same->is_write == is_write;
    if (are_alike && !index_subtract(same->read->index, read->index)->count) {
      same->bytes = fmin(same->bytes + (count * bytes), whole * bytes);
      same->visited += count * bytes;
      return;
    }
  }
  PUSH(
      kernel->pool->arena, *all,
      (Access){
          .read = read, .is_write = is_write, .bytes = fmin(count, whole) * bytes, .visited = count * bytes});
}

Accesses accesses_of(const Kernel *kernel) {
  Accesses all = {};
  for (const Write *write = kernel->writes.at; write < kernel->writes.at + kernel->writes.count; write++) {
    Expr place = {.pool = kernel->pool,
                  .opcode = EXPR_READ,
                  .uses = write->index->uses | write->guard->uses,
                  .type = write->value->type,
                  .operands = {write->guard},
                  .index = write->index,
                  .value = write->buffer};
    add_access(kernel, &all, arena_copy(kernel->pool->arena, &place, sizeof place), true);
  }
  Nodes nodes = nodes_of(kernel, false);
  Exprs reads = nodes_with(&nodes, EXPR_READ);
  for (int i = 0; i < reads.count; i++)
    add_access(kernel, &all, reads.at[i], false);
  for (int i = 1; i < all.count; i++)
    for (int j = i; j > 0 && all.at[j].bytes > all.at[j - 1].bytes; j--) {
      Access heavier = all.at[j];
      all.at[j] = all.at[j - 1];
      all.at[j - 1] = heavier;
    }
  return all;
}

// A step from one place may cross the end of a dimension, or wrap round its padding. Of three, one does not.
int64_t step_along(const Kernel *kernel, const Index *index, AxisDigit digit) {
  int64_t least = 0;
  for (int64_t from = 0; from < smaller(3, digit.extent - 1); from++) {
    int64_t at[VARIABLE_COUNT] = {};
    at[AXIS_K] = digit.axis == AXIS_K ? 0 : kernel->extents.of[AXIS_K] / 2;
    at[digit.axis] = from * digit.weight;
    int64_t origin = index_evaluate(index, at);
    at[digit.axis] += digit.weight;
    int64_t step = llabs(index_evaluate(index, at) - origin);
    least = step && (!least || step < least) ? step : least;
  }
  return least;
}

int64_t step_along_axis(const Kernel *kernel, const Index *index, Axis axis) {
  return step_along(kernel, index,
                    (AxisDigit){.axis = axis, .weight = 1, .extent = kernel->extents.of[axis]});
}

AxisDigit nearest_digit(const Kernel *rows, AxisDigits digits, const Index *index) {
  AxisDigit nearest = {.axis = AXIS_COUNT};
  int64_t least = INT64_MAX;
  for (int i = 0; i <= digits.count; i++) {
    AxisDigit digit = i < digits.count
                          ? digits.at[i]
                          : (AxisDigit){.axis = AXIS_K, .weight = 1, .extent = rows->extents.of[AXIS_K]};
    int64_t step = step_along(rows, index, digit);
    if (step && step < least) {
      least = step;
      nearest = digit;
    }
  }
  return nearest;
}
