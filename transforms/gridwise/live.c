#include "transforms/gridwise/live.h"

#include "support/numbers.h"

// ---- Bounds

// A digit of an axis, or all of it, that must be below `size`.
typedef struct {
  int64_t weight, extent; // 1 and 0 for the whole axis
  const Index *size;
} Bound;

typedef LIST(Bound) Bounds;

static bool as_digit(const Term *term, Bound *out) {
  *out = (Bound){.weight = 1};
  if (term->kind == TERM_REMAINDER) {
    out->extent = term->number;
    term = index_as_term(term->operand);
  }
  if (term && term->kind == TERM_QUOTIENT && out->extent) {
    out->weight = term->number;
    term = index_as_term(term->operand);
  }
  return term && term->kind == TERM_VARIABLE;
}

// Whatever else the condition holds counts at its largest.
static bool bound_by(const Index *room, Summand digit, Bound *out) {
  if (digit.stride > 0 || !as_digit(digit.term, out))
    return false;
  const Index *others = index_add_scaled(room, index_of_term(room->pool, digit.term), -digit.stride);
  const Index *sizes = sizes_within(others),
              *most = index_plus(sizes, index_subtract(others, sizes)->range.high);
  out->size = index_plus(size_div(most, index_constant(room->pool, -digit.stride)), 1);
  return sizes->count && (!out->extent || usual_value(out->size) <= out->extent);
}

static Bound *bound_on(Bounds bounds, Bound digit) {
  for (Bound *bound = bounds.at; bound < bounds.at + bounds.count; bound++)
    if (bound->weight == digit.weight && bound->extent == digit.extent)
      return bound;
  return nullptr;
}

// The tightest for each digit.
static Bounds bounds_in(const Expr *condition, Axis axis) {
  Bounds bounds = {};
  Exprs conjuncts = expr_conjuncts(condition);
  for (const Expr *const *x = conjuncts.at; x < conjuncts.at + conjuncts.count; x++) {
    const Index *room = (*x)->opcode == EXPR_NONNEGATIVE && has_sizes((*x)->index) ? (*x)->index : nullptr;
    for (int i = 0; room && i < room->count; i++) {
      Bound bound;
      if (room->summands[i].term->uses != USES(axis) || !bound_by(room, room->summands[i], &bound))
        continue;
      Bound *known = bound_on(bounds, bound);
      if (!known)
        PUSH(condition->pool->arena, bounds, bound);
      else if (usual_value(bound.size) < usual_value(known->size))
        *known = bound;
    }
  }
  return bounds;
}

static const Expr *condition_of_region(const Kernel *kernel, RegionName region) {
  return condition_for(kernel->regions[region], expr_like(kernel->regions[region], 0));
}

static const Expr *identity_of(const Expr *reduction) {
  return reduction_identity(reduction->pool, (Opcode)reduction->integer, reduction->type);
}

// A write that ignores an axis happens at its first place, which is live. Along k, that is a row's own write.
static bool varies_along(const Kernel *kernel, const Write *write, Axis axis) {
  if (axis == AXIS_K)
    return write_uses(write) & USES(axis);
  return (write->guard->uses | write->index->uses) & USES(axis) ||
         written_once(kernel, *write, USES(axis)).guard == write->guard;
}

// One for each thing that is done along the axis.
static Exprs conditions_along(const Kernel *kernel, Axis axis) {
  Arena *arena = kernel->pool->arena;
  Exprs conditions = {};
  if (axis > AXIS_K || kernel->extents.of[axis] == 1 || (axis == AXIS_K && is_chain(kernel)))
    return conditions;
  for (const Write *write = kernel->writes.at; write < kernel->writes.at + kernel->writes.count; write++)
    if (varies_along(kernel, write, axis))
      PUSH(arena, conditions, write->guard);
  if (axis != AXIS_K)
    return conditions;
  for (RegionName region = REGION_A; has_products(kernel) && region <= REGION_B; region++)
    PUSH(arena, conditions, condition_of_region(kernel, region));
  for (Opcode opcode = EXPR_REDUCTION; opcode <= EXPR_SORTED; opcode++) {
    Exprs sweeps = kernel_nodes(kernel, opcode);
    for (int i = 0; i < sweeps.count; i++)
      PUSH(arena, conditions, condition_for(sweeps.at[i]->operands[0], identity_of(sweeps.at[i])));
  }
  return conditions;
}

// Those that hold for everything along the axis.
static Bounds bounds_along(const Kernel *kernel, Axis axis) {
  Exprs conditions = conditions_along(kernel, axis);
  Bounds common = conditions.count ? bounds_in(conditions.at[0], axis) : (Bounds){};
  for (int i = 1; common.count && i < conditions.count; i++) {
    Bounds own = bounds_in(conditions.at[i], axis), both = {};
    for (Bound *bound = common.at; bound < common.at + common.count; bound++)
      if (bound_on(own, *bound))
        PUSH(kernel->pool->arena, both,
             (Bound){.weight = bound->weight,
                     .extent = bound->extent,
                     .size = size_max(bound->size, bound_on(own, *bound)->size)});
    common = both;
  }
  return common;
}

static const Index *whole_axis_size(Bounds bounds, const Kernel *kernel, Axis axis) {
  const Bound *whole = bound_on(bounds, (Bound){.weight = 1});
  int64_t extent = kernel->extents.of[axis];
  return whole ? size_clamped(whole->size, (Range){1, extent})
               : index_constant(&kernel->pool->indices, extent);
}

const Index *live_extent(const Kernel *kernel, Axis axis) {
  return whole_axis_size(bounds_along(kernel, axis), kernel, axis);
}

const Expr *loaded_row_bound(const Kernel *gemm) {
  const Expr *bound = expr_bool(gemm->pool, true);
  Exprs conjuncts = gemm->kind == KERNEL_GEMM ? expr_conjuncts(common_guard(gemm)) : (Exprs){};
  for (const Expr *const *x = conjuncts.at; x < conjuncts.at + conjuncts.count; x++) {
    if ((*x)->opcode != EXPR_NONNEGATIVE || (*x)->uses & ~(USES(AXIS_G) | USES(AXIS_M)) ||
        !expr_find_all(*x, EXPR_READ).count)
      continue;
    const Index *along = index_part((*x)->index, USES(AXIS_M)), *m = kernel_axis(gemm, AXIS_M);
    const Term *term = along->count == 1 && along->summands[0].stride < 0 ? along->summands[0].term : nullptr;
    bool falls = term && (term->kind == TERM_VARIABLE || (term->kind == TERM_QUOTIENT && term->operand == m));
    bound = falls || !along->count ? expr_and(bound, *x) : bound;
  }
  return bound;
}

// ---- Holes

// The fastest digit from that weight on that lies whole within the axis.
static const Bound *next_digit(Bounds bounds, int64_t weight, int64_t extent) {
  const Bound *next = nullptr;
  for (const Bound *bound = bounds.at; bound < bounds.at + bounds.count; bound++) {
    bool fits = bound->extent && bound->weight % weight == 0 && extent % (bound->weight * bound->extent) == 0;
    if (fits && (!next || bound->weight < next->weight))
      next = bound;
  }
  return next;
}

static Spans spans_of_axis(const Kernel *kernel, Axis axis) {
  Arena *arena = kernel->pool->arena;
  Bounds bounds = bounds_along(kernel, axis);
  int64_t extent = kernel->extents.of[axis], weight = 1;
  Spans spans = {};
  for (const Bound *digit; (digit = next_digit(bounds, weight, extent));
       weight = digit->weight * digit->extent) {
    Range range = {1, digit->extent};
    Span slower[] = {{digit->extent, size_named(size_clamped(digit->size, range), range)},
                     span_of(index_constant(&kernel->pool->indices, digit->weight / weight))};
    spans = spans_joined(arena, (Spans){slower, COUNT(slower)}, spans);
  }
  Span slowest = {extent / weight, size_ceil_div(whole_axis_size(bounds, kernel, axis), weight)};
  return spans_joined(arena, (Spans){&slowest, 1}, spans);
}

static const Expr *end_terms(Rewrite *rewrite, const Expr *x) {
  if (x->opcode != EXPR_REDUCTION)
    return x;
  return expr_reduction((Opcode)x->integer, expr_select(rewrite->guard, x->operands[0], identity_of(x)));
}

static Kernel with_axis_closed(const Kernel *kernel, Axis axis) {
  Spans spans = spans_of_axis(kernel, axis);
  if (!have_holes(spans))
    return *kernel;
  const Index *count = size_of(&kernel->pool->indices, spans);
  Kernel closed = *kernel;
  closed.extents.of[axis] = count->range.high;
  const Index *position = kernel_axis(&closed, axis);
  Rewrite rewrite = {.guard = expr_below_size(position, count),
                     .visit = axis == AXIS_K ? end_terms : nullptr};
  rewrite.variables[axis] = place_of_position(spans, position);
  closed = kernel_rewritten(&closed, &rewrite);
  for (int i = 0; i < kernel->writes.count; i++)
    if (!varies_along(kernel, &kernel->writes.at[i], axis))
      closed.writes.at[i].guard = rewrite_expr(&rewrite, kernel->writes.at[i].guard);
  for (RegionName region = REGION_A; axis == AXIS_K && has_products(kernel) && region <= REGION_B; region++)
    closed.regions[region] =
        expr_select(rewrite.guard, closed.regions[region], expr_like(closed.regions[region], 0));
  return closed;
}

Kernel without_holes(const Kernel *kernel) {
  Kernel closed = *kernel;
  for (Axis axis = AXIS_G; axis <= AXIS_K; axis++)
    closed = with_axis_closed(&closed, axis);
  return closed;
}

// ---- The usual sizes

// The values of an attention are read only for live keys.
static const Index *estimated_extent(const Kernel *kernel, Axis axis) {
  if (axis == AXIS_J && is_chain(kernel))
    return whole_axis_size(bounds_in(condition_of_region(kernel, REGION_V), axis), kernel, axis);
  bool is_a_head = axis == AXIS_N && is_chain(kernel); // which a tiling takes whole
  return is_a_head ? index_constant(&kernel->pool->indices, kernel->extents.of[axis])
                   : live_extent(kernel, axis);
}

// A lane's runs divide a row kernel's extents, so those must have no factor of two that the true ones lack.
// Rows that are not much longer than usual are better held whole.
static int64_t usual_for_rows(const Kernel *rows, Axis axis, const Index *live) {
  enum { MOST_WASTE = 4 };
  int64_t usual = usual_value(live), unit = power_of_two_factor(index_alignment(live));
  if (axis == AXIS_K)
    usual = kernel_nodes(rows, EXPR_REDUCTION).count ? smaller(live->range.high, MOST_WASTE * usual)
                                                     : live->range.high;
  return usual / unit % 2 ? usual : usual - unit;
}

Kernel at_usual_sizes(const Kernel *kernel) {
  if (kernel->most.of[AXIS_M])
    return *kernel;
  Kernel usual = *kernel;
  usual.most = kernel->extents;
  usual.pieces.at = kernel->pieces.count ? arena_copy(kernel->pool->arena, kernel->pieces.at,
                                                      sizeof(Extents) * kernel->pieces.count)
                                         : nullptr;
  const Expr *is_live = expr_bool(kernel->pool, true);
  for (Axis axis = AXIS_G; axis <= AXIS_J; axis++) {
    const Index *live = estimated_extent(kernel, axis);
    if (!live->count)
      continue;
    usual.extents.of[axis] = has_products(kernel) ? usual_value(live) : usual_for_rows(kernel, axis, live);
    for (int i = 0; i < usual.pieces.count; i++)
      usual.pieces.at[i].of[axis] = smaller(usual.pieces.at[i].of[axis], usual.extents.of[axis]);
    const Extents *own = kernel->pieces.count ? kernel->pieces.at : &kernel->extents;
    is_live = expr_and(is_live, expr_below_size(axis_variable(kernel->pool, axis, own->of[axis]), live));
  }
  Rewrite rewrite = assuming(is_live);
  return expr_is_true(is_live) || !has_products(kernel) ? usual : kernel_rewritten(&usual, &rewrite);
}

const char *usual_stem(const Kernel *kernel) {
  Kernel closed = without_holes(kernel), usual = at_usual_sizes(&closed);
  bool is_sized = false;
  for (Axis axis = AXIS_G; axis <= AXIS_J; axis++)
    is_sized |= estimated_extent(&closed, axis)->count;
  if (!is_sized || kernel->origin.stem.ptr)
    return kernel_stem(kernel);
  return arena_printf(kernel->pool->arena, "%s_sized", kernel_stem(&usual));
}
