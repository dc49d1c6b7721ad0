#include "scalar/runs.h"

#include "support/numbers.h"

#include <stdlib.h>

const Index *element_variable(ExprPool *pool, int width) {
  return index_variable(&pool->indices, VARIABLE_ELEMENT, (Range){0, width - 1});
}

const Index *run_start(const Index *index, const Expr *guard, int width, int64_t alignment) {
  const Index *start = index_subtract(index, element_variable(guard->pool, width));
  bool adjacent = !((start->uses | guard->uses) & USES(VARIABLE_ELEMENT));
  return adjacent && index_alignment(start) % alignment == 0 ? start : nullptr;
}

int longest_run(const Expr *read, Axis axis, int64_t extent, int limit) {
  for (int width = limit; width > 1; width /= 2) {
    if (extent % width)
      continue;
    const Index *run = index_variable(&read->pool->indices, axis, (Range){0, (extent / width) - 1});
    const Expr *probe =
        expr_substitute(read, axis, index_add_scaled(element_variable(read->pool, width), run, width));
    if (probe->opcode == EXPR_READ && run_start(probe->index, probe->operands[0], width, width))
      return width;
  }
  return 1;
}

typedef struct {
  IndexPool *pool;
  Axis axis;
  int64_t extent;
} AxisSearch;

static const Index *note_extent(void *context, const Term *term) {
  AxisSearch *search = context;
  if (term->kind == TERM_VARIABLE && term->number == search->axis)
    search->extent = larger(search->extent, term->range.high + 1);
  return index_of_term(search->pool, term);
}

static int64_t extent_within(const Expr *x, Axis axis) {
  AxisSearch search = {.pool = &x->pool->indices, .axis = axis, .extent = 1};
  Nodes all = {};
  nodes_add(&all, x);
  for (int i = 0; i < all.nodes.count; i++)
    if (all.nodes.at[i]->index)
      index_substitute(all.nodes.at[i]->index, note_extent, &search);
  return search.extent;
}

int longest_repeat(const Expr *x, Axis axis, int limit) {
  int64_t extent = extent_within(x, axis);
  int repeat = 1;
  for (; repeat < limit; repeat *= 2) {
    const Index *run = index_variable(&x->pool->indices, axis, (Range){0, ceil_div(extent, 2 * repeat) - 1});
    const Index *place = index_add_scaled(element_variable(x->pool, 2 * repeat), run, 2 * repeat);
    if (expr_substitute(x, axis, place)->uses & USES(VARIABLE_ELEMENT))
      break;
  }
  return repeat;
}

const Expr *main_read(Exprs reads, Uses axes) {
  const Expr *best = nullptr;
  for (int i = 0; i < reads.count; i++) {
    const Expr *read = reads.at[i];
    int lead =
        best ? __builtin_popcount(read->index->uses & axes) - __builtin_popcount(best->index->uses & axes)
             : 1;
    if (lead > 0 || (lead == 0 && element_count(type_of(read->value)) > element_count(type_of(best->value))))
      best = read;
  }
  return best;
}

int64_t first_step(const Index *index, Axis axis) {
  int64_t at[VARIABLE_COUNT] = {}, origin = index_evaluate(index, at);
  at[axis] = 1;
  return llabs(index_evaluate(index, at) - origin);
}

bool runs_along(const Index *index, Axis axis, Axis other) {
  int64_t step = first_step(index, axis), other_step = first_step(index, other);
  return step && (!other_step || step < other_step);
}
