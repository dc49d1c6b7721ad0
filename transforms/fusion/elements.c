// A kernel says where each of its points writes. To say what lies at one place, this finds the point that
// writes there, and spells out its sums. For
//
//   t = x W        y[m] = max over k of t[m N + k]
//
// element e of t is written by the point (e div N, e mod N), so
//
//   y[m] = serial max over j of serial add over i of x[m K + i] * W[i N + j]
#include "transforms/fusion/elements.h"

#include "scalar/serial.h"
#include "transforms/fusion/fusion.h"

#include <math.h>

enum { MAX_ELEMENT_SIZE = 16 * MAX_INLINED_SIZE };

Elements elements_of(const Graph *graph) {
  Arena *arena = graph->pool->arena;
  Elements elements = {.graph = graph, .definitions = {.arena = arena}, .maps = {.arena = arena}};
  for (int i = 0; i < graph->kernels.count; i++) {
    Kernel *copy = arena_copy(arena, graph->kernels.at[i], sizeof *copy);
    copy->writes.at = arena_copy(arena, copy->writes.at, sizeof(Write) * (size_t)copy->writes.count);
    for (int j = 0; j < copy->writes.count; j++)
      table_put(&elements.definitions, copy->writes.at[j].result.ptr, copy);
  }
  return elements;
}

static const Kernel *definition_of(const Elements *elements, MlirValue tensor) {
  const Kernel *unfused = table_get(&elements->definitions, tensor.ptr);
  return unfused ? unfused : graph_producer(elements->graph, tensor);
}

typedef struct {
  Elements *elements;
  const Kernel *kernel;
  Origin origin;
} Spelling;

static const Expr *over(const Spelling *s, Opcode combiner, Axis axis, int64_t extent, const Expr *x) {
  s->elements->is_too_large |= serial_depth(x) == MAX_SERIAL_DEPTH || extent > INT32_MAX;
  return s->elements->is_too_large ? expr_like(x, 0) : reduced_serially(combiner, axis, extent, x);
}

static const Expr *along(const Spelling *s, Opcode combiner, Axis axis, const Expr *x) {
  return over(s, combiner, axis, s->kernel->extents.of[axis], x);
}

static const Expr *compute_read(Rewrite *rewrite, const Expr *x) {
  Spelling *s = rewrite->context;
  if (x->opcode != EXPR_READ || !definition_of(s->elements, x->value))
    return x;
  const Kernel *map = map_from_arguments(s->elements, x->value);
  origin_merge(x->pool->arena, &s->origin, &map->origin);
  return inline_read(map, x);
}

Kernel reading_only_arguments(Elements *elements, const Kernel *kernel) {
  Spelling s = {.elements = elements, .kernel = kernel, .origin = kernel->origin};
  Kernel whole = kernel_rewritten(kernel, &(Rewrite){.visit = compute_read, .context = &s});
  whole.origin = s.origin;
  return whole;
}

// Row kernels have no axes n and j, so those are free to count other elements of the row.
static const Index *other_element(const Spelling *s, Axis axis) {
  return axis_variable(s->kernel->pool, axis, s->kernel->extents.of[AXIS_K]);
}

static const Expr *prefix_of(const Spelling *s, Opcode combiner, const Expr *x) {
  const Index *j = other_element(s, AXIS_J);
  const Expr *is_before = expr_nonnegative(index_subtract(kernel_axis(s->kernel, AXIS_K), j));
  return over(
      s, combiner, AXIS_J, j->range.high + 1,
      expr_select(is_before, expr_substitute(x, AXIS_K, j), reduction_identity(x->pool, combiner, x->type)));
}

// The least of those elements that more than k do not exceed.
static const Expr *sorted_of(const Spelling *s, const Expr *x) {
  ExprPool *pool = x->pool;
  int64_t length = s->kernel->extents.of[AXIS_K];
  const Expr *tried = expr_substitute(x, AXIS_K, other_element(s, AXIS_J)),
             *other = expr_substitute(x, AXIS_K, other_element(s, AXIS_N));
  const Expr *rank = over(s, EXPR_ADD, AXIS_N, length,
                          expr_convert(expr_binary(EXPR_GREATER_EQUAL, tried, other), pool->i32));
  const Expr *is_late =
      expr_binary(EXPR_GREATER, rank, expr_index(kernel_axis(s->kernel, AXIS_K), pool->i32));
  return over(s, EXPR_MINIMUM, AXIS_J, length,
              expr_select(is_late, tried, reduction_identity(pool, EXPR_MINIMUM, x->type)));
}

static const Expr *spell_row(Rewrite *rewrite, const Expr *x) {
  const Spelling *s = rewrite->context;
  switch (x->opcode) {
  case EXPR_REDUCTION: return along(s, (Opcode)x->integer, AXIS_K, x->operands[0]);
  case EXPR_PREFIX: return prefix_of(s, (Opcode)x->integer, x->operands[0]);
  case EXPR_SORTED: return sorted_of(s, x->operands[0]);
  default: return x;
  }
}

static const Expr *product_of(const Spelling *s, const Expr *b) {
  MlirType type = product_type(s->kernel);
  const Expr *a = s->kernel->regions[REGION_A];
  return along(s, EXPR_ADD, AXIS_K, expr_binary(EXPR_MULTIPLY, expr_convert(a, type), expr_convert(b, type)));
}

static Rewrite with_sums_of_gemm(const Spelling *s) {
  const Kernel *gemm = s->kernel;
  Rewrite sums = {};
  for (RegionName region = REGION_A; region <= REGION_B && sums_an_operand(gemm); region++)
    sums.arguments[ARGUMENT_A_SUM + region] =
        along(s, EXPR_ADD, AXIS_K, expr_convert(gemm->regions[region], product_type(gemm)));
  for (int i = 0; i < gemm->extents.of[AXIS_S]; i++)
    sums.arguments[i] = product_of(s, sibling_operand(gemm, i));
  return sums;
}

static const Expr *is_attended(const Kernel *chain) {
  int64_t keys = chain->extents.of[AXIS_J];
  const Index *j = kernel_axis(chain, AXIS_J);
  const Expr *key = expr_index(j, chain->pool->i32);
  const Index *part =
      index_subtract(index_div(j, keys / chain->extents.of[AXIS_PART]), kernel_axis(chain, AXIS_PART));
  return expr_and(expr_and(expr_binary(EXPR_GREATER_EQUAL, key, chain->regions[REGION_FIRST_KEY]),
                           expr_binary(EXPR_GREATER_EQUAL, chain->regions[REGION_LAST_KEY], key)),
                  expr_and(expr_nonnegative(part), expr_below(part, 1)));
}

// As in a fused attention, a row with no key has a sum of 1.
static Rewrite with_sums_of_chain(const Spelling *s) {
  const Kernel *chain = s->kernel;
  const Expr *attends = is_attended(chain), *zero = expr_real(chain->pool, chain->pool->f32, 0);
  const Expr *weight =
      rewrite_expr(&(Rewrite){.arguments = {[ARGUMENT_PRODUCT] = product_of(s, chain->regions[REGION_B])}},
                   chain->regions[REGION_SCORE]);
  Rewrite sums = {};
  if (chain->kind == KERNEL_ATTENTION) {
    const Expr *score = expr_select(attends, weight, expr_like(zero, -INFINITY));
    const Expr *max = along(s, EXPR_MAXIMUM, AXIS_J, score),
               *is_empty = expr_with(EXPR_EQUAL, max, -INFINITY);
    weight = expr_unary(EXPR_EXP, expr_binary(EXPR_SUBTRACT, score, expr_select(is_empty, zero, max)));
    sums.arguments[ARGUMENT_MAX] = max;
    sums.arguments[ARGUMENT_SUM] =
        expr_select(is_empty, expr_like(zero, 1), along(s, EXPR_ADD, AXIS_J, weight));
  }
  const Expr *term = expr_binary(EXPR_MULTIPLY, weight, expr_convert(chain->regions[REGION_V], zero->type));
  sums.arguments[ARGUMENT_WEIGHTED] = along(s, EXPR_ADD, AXIS_J, expr_select(attends, term, zero));
  return sums;
}

// The write as an expression of the kernel's axes alone.
static Write spelled_write(Elements *elements, const Kernel *kernel, MlirValue tensor) {
  Spelling s = {.elements = elements, .kernel = kernel};
  Kernel without_rows = kernel_rewritten(kernel, &(Rewrite){.visit = spell_row, .context = &s});
  s.kernel = &without_rows;
  Write write = *write_of(&without_rows, tensor);
  if (!has_products(kernel))
    return write;
  Rewrite sums = is_chain(kernel) ? with_sums_of_chain(&s) : with_sums_of_gemm(&s);
  return rewrite_write(&sums, write);
}

// A write of so many points, which m counts.
typedef struct {
  Write write;
  int64_t count;
} Points;

// Along an axis that its place ignores, a kernel writes only once.
static Points points_of(const Kernel *kernel, Write write) {
  Uses moving = write.index->uses | write.guard->uses;
  int64_t count = 1, weight = 1;
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    count *= moving & USES(axis) ? kernel->extents.of[axis] : 1;
  const Index *point = axis_variable(kernel->pool, AXIS_M, count);
  Rewrite flat = {};
  for (int axis = AXIS_COUNT - 1; axis >= 0; axis--) {
    int64_t extent = moving & USES(axis) ? kernel->extents.of[axis] : 1;
    flat.variables[axis] = index_digit(point, weight, extent);
    weight *= extent;
  }
  return (Points){rewrite_write(&flat, write), count};
}

// The point that writes at `place`, where the guard says that there may be one.
static Rewrite at_writer(const Spelling *s, const Points *points, const Index *place) {
  ExprPool *pool = pool_of(place);
  const Write *write = &points->write;
  Exprs conjuncts = expr_conjuncts(write->guard);
  Indices bounds = {};
  for (int i = 0; i < conjuncts.count; i++)
    if (conjuncts.at[i]->opcode == EXPR_NONNEGATIVE)
      PUSH(pool->arena, bounds, conjuncts.at[i]->index);
  Inverse inverse;
  if (index_invert_within(write->index, points->count, bounds, place, &inverse)) {
    const Expr *exists = expr_bool(pool, true);
    for (int i = 0; i < inverse.condition_count; i++)
      exists = expr_and(exists, expr_nonnegative(inverse.conditions[i]));
    return (Rewrite){.variables = {[AXIS_M] = inverse.index}, .guard = exists};
  }

  // Any other order, such as a scatter's, is searched.
  const Index *tried = axis_variable(pool, AXIS_N, points->count),
              *miss = index_subtract(index_with(write->index, AXIS_M, tried), place);
  const Expr *hits = expr_and(expr_substitute(write->guard, AXIS_M, tried),
                              expr_and(expr_nonnegative(miss), expr_below(miss, 1)));
  const Expr *last = over(s, EXPR_MAXIMUM, AXIS_N, points->count,
                          expr_select(hits, expr_index(tried, pool->i32), expr_integer(pool, pool->i32, -1)));
  return (Rewrite){.variables = {[AXIS_M] = index_clamped(last, (Range){0, points->count - 1})},
                   .guard = expr_with(EXPR_GREATER_EQUAL, last, 0)};
}

static Kernel define(Elements *elements, MlirValue tensor) {
  const Graph *graph = elements->graph;
  Kernel kernel = reading_only_arguments(elements, definition_of(elements, tensor));
  Spelling s = {.elements = elements, .kernel = &kernel, .origin = kernel.origin};
  Points points = points_of(&kernel, spelled_write(elements, &kernel, tensor));
  const Index *place = axis_variable(graph->pool, AXIS_M, element_count(type_of(tensor)));
  Rewrite writer = at_writer(&s, &points, place);
  Write write = rewrite_write(&writer, points.write);
  const Expr *element = write.value;
  if (is_update(&write)) {
    const Expr *old = expr_read(write.buffer, place, expr_bool(graph->pool, true));
    element = expr_select(write.guard, element, compute_read(&(Rewrite){.context = &s}, old));
  }
  elements->is_too_large |= expr_size(element) > MAX_ELEMENT_SIZE;
  Kernel map =
      plain_map(graph, s.origin.location, elements->is_too_large ? expr_like(element, 0) : element, tensor);
  map.origin.fused = s.origin.fused;
  return map;
}

const Kernel *map_from_arguments(Elements *elements, MlirValue tensor) {
  if (!table_get(&elements->maps, tensor.ptr)) {
    Kernel map = define(elements, tensor);
    table_put(&elements->maps, tensor.ptr, arena_copy(map.pool->arena, &map, sizeof map));
  }
  return table_get(&elements->maps, tensor.ptr);
}
