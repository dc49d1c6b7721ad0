// Finds the cache write in a select on the position. For two new tokens at p, the map
//
//   result[m] = select(p <= m and m < p + 2, new[m - p], cache[m])
//
// would copy the whole cache. If that is updated in place, the condition becomes the guard of a write. Its
// bounds are a constant apart, so the map then shrinks to two elements: cache[p + m] = new[m].
#include "transforms/fusion/fusion.h"

#include "scalar/linear.h"

bool is_permutation(const Expr *read, int64_t extent) {
  return read->opcode == EXPR_READ && expr_is_true(read->operands[0]) &&
         element_count(type_of(read->value)) == extent &&
         index_invert(read->index, extent, axis_variable(read->pool, AXIS_M, extent), &(Inverse){});
}

static bool is_updated_in_place(const Graph *graph, MlirValue tensor) {
  tensor = first_version(graph, tensor);
  for (int i = 0; i < graph->results.count; i++)
    if (mlirValueEqual(aliased_argument(graph, i), tensor))
      return true;
  return false;
}

// The positions start..start + count - 1 along one digit of m.
typedef struct {
  int64_t weight, extent, count;
  const Index *start;
} Positions;

static bool as_digit(const Index *m, const Term *term, Positions *out) {
  const Term *inner = term->kind == TERM_REMAINDER ? term->operand->summands[0].term : term;
  out->weight = inner->kind == TERM_QUOTIENT ? inner->number : 1;
  out->extent = term->range.high + 1;
  return index_digit(m, out->weight, out->extent) == index_of_term(m->pool, term) &&
         (m->range.high + 1) % (out->weight * out->extent) == 0;
}

// Looks for a lower and an upper bound on one digit that are a constant apart.
static bool find_positions(const Index *m, Exprs conditions, Positions *out) {
  for (int i = 0; i < conditions.count * conditions.count; i++) {
    const Index *from = condition_as_index(conditions.at[i / conditions.count]),
                *to = condition_as_index(conditions.at[i % conditions.count]);
    const Index *span = from && to ? index_add(from, to) : nullptr;
    for (int j = 0; span && !span->count && span->constant >= 0 && j < from->count; j++)
      if (from->summands[j].stride == 1 && as_digit(m, from->summands[j].term, out) &&
          span->constant + 1 < out->extent) {
        out->count = span->constant + 1;
        out->start = index_subtract(index_of_term(m->pool, from->summands[j].term), from);
        return true;
      }
  }
  return false;
}

// Shrinks the map to those positions, if where they start does not itself depend on the digit.
static void visit_only(Kernel *map, Positions positions) {
  Kernel shrunk = *map;
  shrunk.extents.of[AXIS_M] = map->extents.of[AXIS_M] / positions.extent * positions.count;
  const Index *m = kernel_axis(&shrunk, AXIS_M);
  const Index *others = index_add_scaled(index_mod(m, positions.weight),
                                         index_div(m, positions.weight * positions.count), positions.weight);
  const Index *any_position = axis_variable(map->pool, AXIS_K, positions.extent);
  const Index *start = index_with(positions.start, AXIS_M,
                                  with_digit(others, positions.weight, any_position, positions.extent));
  if (start->uses & USES(AXIS_K) || !index_fits(start, INT32_MIN / 2, INT32_MAX / 2))
    return;
  const Index *position = index_add(start, index_digit(m, positions.weight, positions.count));
  const Index *in_range =
      index_clamped(expr_index(position, map->pool->i32), (Range){0, positions.extent - 1});
  *map = kernel_rewritten(
      &shrunk,
      &(Rewrite){.variables = {[AXIS_M] = with_digit(others, positions.weight, in_range, positions.extent)},
                 .guard = expr_and(expr_nonnegative(position), expr_below(position, positions.extent))});
}

const Expr *select_as_update(const Graph *graph, Kernel *map) {
  Write *write = map->writes.at;
  MlirType type = write->value->type;
  bool converts = write->value->opcode == EXPR_CONVERT || write->value->opcode == EXPR_NARROW;
  const Expr *select = converts ? write->value->operands[0] : write->value;
  enum { CONDITION, IF_TRUE, IF_FALSE };
  for (int old = IF_TRUE; select->opcode == EXPR_SELECT && old <= IF_FALSE; old++) {
    const Expr *cache = expr_convert(select->operands[old], type), *condition = select->operands[CONDITION];
    if (!is_permutation(cache, map->extents.of[AXIS_M]) || !is_updated_in_place(graph, cache->value))
      continue;
    write->guard = old == IF_FALSE ? condition : expr_not(condition);
    write->value = expr_convert(select->operands[old == IF_FALSE ? IF_TRUE : IF_FALSE], type);
    Positions positions;
    if (find_positions(write->index, conditions_of(write->guard), &positions))
      visit_only(map, positions);
    return cache;
  }
  return nullptr;
}
