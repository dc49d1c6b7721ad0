// Plain TOSA spells a mixture of experts as a batched product, in which each pair of a token and an expert
// gathers that expert's weights. With many pairs, the same weights are loaded again and again. So the pairs
// are sorted by their experts, and become the rows of a grouped product: A is gathered, and the results are
// scattered.
#include "transforms/fusion/fusion.h"

#include "dialect/arch.h"
#include "dialect/sized.h"
#include "transforms/fusion/orders.h"
#include "transforms/gridwise/live.h"
#include "transforms/ordering/groups.h"

#include <math.h>

typedef struct {
  const Expr *expert; // over g
  int64_t experts, depth;
  const Expr *is_live;
  const Index *live; // pairs
} Choice;

typedef struct {
  Binned pairs;
  Slots slots;
} Routing;

// The loaded number through which alone B depends on g, or null.
static const Expr *expert_in(const Index *index, const Expr *b) {
  for (int i = 0; i < index->count; i++) {
    const Term *term = index->summands[i].term;
    const Expr *found = term->operand ? expert_in(term->operand, b) : term->symbol;
    if (!found || found->uses != USES(AXIS_G) || expr_range(found).low < 0 ||
        expr_range(found).high >= MAX_GROUPS)
      continue;
    Rewrite fixed = replacing(found, expr_like(found, 0));
    if (!(rewrite_expr(&fixed, b)->uses & USES(AXIS_G)))
      return found;
  }
  return nullptr;
}

static bool find_choice(const Kernel *gemm, Choice *out) {
  enum { MAX_DEPTH = 16 };
  const Expr *read = gemm->extents.of[AXIS_M] <= MAX_DEPTH ? operand_read(gemm, REGION_B) : nullptr;
  const Expr *expert = read && !has_norm(gemm) ? expert_in(read->index, gemm->regions[REGION_B]) : nullptr;
  if (!expert || gemm->origin.perf_config.ptr || !expr_is_true(loaded_row_bound(gemm)))
    return false;
  const Write *write = gemm->writes.at;
  const Index *zero = index_constant(&gemm->pool->indices, 0);
  const Index *first = index_with(index_with(write->index, AXIS_M, zero), AXIS_N, zero);
  Spans spans = spans_of(gemm->pool, type_of(write->buffer));
  int64_t pairs = gemm->extents.of[AXIS_G];
  *out = (Choice){.expert = expert,
                  .experts = expr_range(expert).high + 1,
                  .depth = gemm->extents.of[AXIS_M],
                  .is_live = expr_bool(gemm->pool, true),
                  .live = index_constant(zero->pool, pairs)};
  if (!are_sized(spans))
    return !is_dynamic(gemm);
  int64_t each = room_of(spans) / pairs; // the pairs must be the slowest digits of the one result
  const Index *elements = size_of(zero->pool, spans);
  out->is_live = expr_is_live(spans, first);
  out->live = index_div(elements, each);
  return gemm->writes.count == 1 && !is_update(write) &&
         first == index_scale(kernel_axis(gemm, AXIS_G), each) && index_alignment(elements) % each == 0;
}

// How many neighbours along n load the same number for their address in B. 0 if none does, or all do.
static int64_t columns_of_one_expert(const Kernel *gemm) {
  const Expr *read = operand_read(gemm, REGION_B);
  Exprs loads = read ? expr_find_all(read, EXPR_READ) : (Exprs){};
  for (int i = 0; i + 1 < loads.count; i++) {
    const Index *along = index_part(loads.at[i]->index, USES(AXIS_N));
    const Term *term = along->count == 1 ? along->summands[0].term : nullptr;
    if (term && term->kind == TERM_QUOTIENT && term->operand == kernel_axis(gemm, AXIS_N) &&
        gemm->extents.of[AXIS_N] % term->number == 0)
      return term->number;
  }
  return 0;
}

// An einsum puts the experts of one token side by side in one matrix.
static Kernel with_pairs_as_batches(const Kernel *gemm) {
  int64_t columns = columns_of_one_expert(gemm);
  if (!columns)
    return *gemm;
  Kernel pairs = *gemm;
  int64_t chosen = gemm->extents.of[AXIS_N] / columns;
  pairs.extents.of[AXIS_G] *= chosen;
  pairs.extents.of[AXIS_N] = columns;
  const Index *g = kernel_axis(&pairs, AXIS_G);
  return kernel_rewritten(
      &pairs, &(Rewrite){.variables = {[AXIS_G] = index_div(g, chosen),
                                       [AXIS_N] = index_add_scaled(kernel_axis(&pairs, AXIS_N),
                                                                   index_mod(g, chosen), columns)}});
}

// Either operand may be the weights.
static bool find_pairs(const Kernel *gemm, Kernel *out_pairs, Choice *out_choice) {
  if (gemm->kind != KERNEL_GEMM)
    return false;
  *out_pairs = with_pairs_as_batches(gemm);
  bool found = find_choice(out_pairs, out_choice);
  if (found || !is_plain_gemm(gemm) || sums_an_operand(gemm))
    return found;
  Kernel transposed = gemm_transposed(gemm);
  *out_pairs = with_pairs_as_batches(&transposed);
  return find_choice(out_pairs, out_choice);
}

// As if the pairs chose at random.
static bool pays(const Chip *chip, const Kernel *gemm, const Choice *choice) {
  double pairs = (double)usual_value(choice->live), experts = (double)choice->experts;
  double repeats = pairs - (experts * (1 - pow(1 - (1 / experts), pairs)));
  double bytes = (double)element_count(type_of(operand_read(gemm, REGION_B)->value)) / experts *
                 type_bits(operand_read(gemm, REGION_B)->type) / 8;
  return repeats * bytes / chip->memory_bytes_per_cycle > chip->launch_cycles ||
         repeats > chip->compute_units;
}

static Routing route(Graph *graph, const Kernel *gemm, const Choice *choice) {
  ExprPool *pool = graph->pool;
  Maker maker = {.pool = pool,
                 .builder = builder_before(pool->arena, mlirBlockGetTerminator(op_block(graph->function, 0))),
                 .source = "tosa.gather",
                 .graph = graph};
  maker.builder.location = gemm->origin.location;
  Lines experts = lines_over((Spans){}, gemm->extents.of[AXIS_G]),
        ends = lines_over((Spans){}, choice->experts);
  const Index *pair = line_position(pool, experts);
  experts.element = expr_substitute(choice->expert, AXIS_G, pair);
  Binned pairs =
      sort_into_bins(&maker, experts, expr_substitute(choice->is_live, AXIS_G, pair), choice->experts);
  ends.element =
      start_of_bin(pairs, index_constant(&pool->indices, 0), index_plus(line_position(pool, ends), 1));
  return (Routing){pairs, make_slots(&maker, ends, choice->live, choice->depth)};
}

static Kernel regrouped(const Kernel *gemm, const Choice *choice, const Routing *routing) {
  Kernel grouped = *gemm;
  grouped.extents.of[AXIS_G] = routing->slots.count->range.high;
  grouped.extents.of[AXIS_M] = routing->slots.height * choice->depth;
  const Index *m = kernel_axis(&grouped, AXIS_M);
  SlotRow own = slot_row(&routing->slots, kernel_axis(&grouped, AXIS_G), index_div(m, choice->depth));
  const Expr *key = line_at(routing->pairs.keys, index_constant(m->pool, 0), own.row, own.exists);
  Rewrite rewrite = replacing(choice->expert, expr_index(own.group, choice->expert->type));
  rewrite.variables[AXIS_G] = position_in_key(routing->pairs.format, key, routing->pairs.keys.length);
  rewrite.variables[AXIS_M] = index_mod(m, choice->depth);
  rewrite.guard = own.exists;
  grouped = kernel_rewritten(&grouped, &rewrite);
  grouped.regions[REGION_A] =
      expr_select(own.exists, grouped.regions[REGION_A], expr_like(grouped.regions[REGION_A], 0));
  kernel_note(&grouped, "groups its batches by the %ld matrices that they gather", (long)choice->experts);
  return grouped;
}

void group_experts(Graph *graph) {
  const Chip *chip = chip_of(graph->function);
  Table routings = {.arena = graph->pool->arena}; // by choice; the products of one layer share theirs
  Kernels kernels = graph->kernels;
  for (int i = 0; chip && i < kernels.count; i++) {
    Choice choice;
    Kernel pairs;
    if (!find_pairs(kernels.at[i], &pairs, &choice))
      continue;
    const void *name = table_intern(&graph->pool->indices.interned, &choice, sizeof choice);
    if (!table_get(&routings, name) && pays(chip, &pairs, &choice)) {
      Routing routing = route(graph, &pairs, &choice);
      table_put(&routings, name, arena_copy(graph->pool->arena, &routing, sizeof routing));
    }
    if (table_get(&routings, name))
      *kernels.at[i] = regrouped(&pairs, &choice, table_get(&routings, name));
  }
  graph_tidy(graph);
}
