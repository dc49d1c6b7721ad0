// Finds attention by what it means. With every plain map inlined, a product is one if its first operand is
//
//   f(row) * exp(s - c(row)),    where s depends on an earlier product of a query and a key.
//
// The kernel keeps three values for each row: max, the maximum of s; sum, that of exp(s - max); and weighted,
// the sum of exp(s - max) * V. Each of the graph's own reductions over the keys can be said in those. Take a
// softmax with a sink z, whose weights are
//
//   exp(s - c) / (reduce_sum(exp(s - c)) + exp(z - c)),    c = maximum(reduce_max(s), z)
//
//   1. row_factor walks down from the weights, through whatever is linear in them, to the exponential.
//   2. split_exponent finds the scores s and the shift c. As reduce_max(s) is max, c is maximum(max, z).
//   3. So exp(s - c) is exp(s - max) * e, with e = exp(max - c), and its reduce_sum is sum * e.
//   4. The factor is f = e / (sum * e + exp(z - c)), and the epilogue stores weighted * f.
//   5. match_product finds the product behind s, and takes Q and K from it.
//
// No step knows what a sink is. Divisions, guards and the log-sum-exp need no patterns either.
#include "transforms/attention/attention.h"

#include "support/numbers.h"
#include "transforms/attention/late_mask.h"
#include "transforms/attention/surroundings.h"

#include <math.h>

enum { MAX_INLINING_DEPTH = 96, MAX_INLINED_READS = 4096, MAX_INDEX_TERMS = 1024, MAX_EXTRA_KEYS = 8 };

typedef struct {
  Graph *graph;
  Kernel attention; // being made
  Rewrite inline_maps, inline_views, resolve_reductions;
  int depth, inlined;
  const char *obstacle;          // the first that was met, for --explain
  const Expr *scores, *unscaled; // as the graph has them; scores = unscaled * scale
  double scale;
  const Expr *max, *sum;
  const Expr *is_live_key;        // which all that is matched assumes
  LIST(const Index *) row_places; // where the graph's reductions put a row
} Match;

static const Expr *decline(Match *match, const char *obstacle) {
  if (!match->obstacle)
    match->obstacle = obstacle;
  return nullptr;
}

static const Expr *inline_map(Rewrite *rewrite, const Expr *x) {
  Match *match = rewrite->context;
  const Kernel *map = x->opcode == EXPR_READ ? graph_producer(match->graph, x->value) : nullptr;
  if (!map || !is_plain_map(map) ||
      (rewrite == &match->inline_views && map->writes.at[0].value->opcode != EXPR_READ))
    return x;
  if (match->depth == MAX_INLINING_DEPTH || match->inlined == MAX_INLINED_READS ||
      x->index->total_terms > MAX_INDEX_TERMS)
    return x;
  origin_merge(x->pool->arena, &match->attention.origin, &map->origin);
  match->inlined++;
  match->depth++;
  x = rewrite_expr(rewrite, inline_read(map, x));
  match->depth--;
  return x;
}

static bool varies_with_key(const Expr *x) { return x->uses & USES(AXIS_J); }

// The kernel rounds its weights to 16 bits in a place of its own.
static const Expr *unrounded(const Expr *x) {
  bool converts = x->opcode == EXPR_CONVERT && type_is_float(x->operands[0]->type);
  bool narrows = x->opcode == EXPR_NARROW && type_bits(x->type) == 16;
  if (!converts && !narrows)
    return x;
  const Expr *source = x->operands[0];
  return source->opcode == EXPR_NARROW ? unrounded(source) : expr_convert(source, x->pool->f32);
}

static const Kernel *reduction_behind(const Match *match, const Expr *x) {
  const Kernel *producer = x->opcode == EXPR_READ ? graph_producer(match->graph, x->value) : nullptr;
  return producer && producer->kind == KERNEL_REDUCE ? producer : nullptr;
}

// Only what comes from a reduction counts as a shift. A large constant added to a row swallows its scores in
// the graph, and so must here.
static bool is_shift(const Match *match, const Expr *x) {
  Exprs reads = varies_with_key(x) ? (Exprs){} : expr_find_all(x, EXPR_READ);
  for (int i = 0; i < reads.count; i++)
    if (reduction_behind(match, reads.at[i]))
      return true;
  return false;
}

// An exponent, as (core - shift) * scale.
typedef struct {
  const Expr *core, *shift;
  double scale;
} Exponent;

static Exponent split_exponent(const Match *match, const Expr *x) {
  const Expr *left = x->operands[0], *right = x->operands[1];
  if (x->opcode == EXPR_ADD && varies_with_key(right) && is_shift(match, left))
    return split_exponent(match, expr_binary(EXPR_ADD, right, left));
  bool is_sum = x->opcode == EXPR_ADD || x->opcode == EXPR_SUBTRACT;
  if (is_sum && varies_with_key(left) && is_shift(match, right)) {
    Exponent inner = split_exponent(match, left);
    if (x->opcode == EXPR_ADD)
      right = right->opcode == EXPR_NEGATE ? right->operands[0] : expr_unary(EXPR_NEGATE, right);
    inner.shift = expr_binary(EXPR_ADD, inner.shift, expr_with(EXPR_MULTIPLY, right, 1 / inner.scale));
    return inner;
  }
  if (x->opcode == EXPR_MULTIPLY && right->opcode == EXPR_CONSTANT && right->real > 0) {
    Exponent inner = split_exponent(match, left);
    if (!expr_is(inner.shift, 0))
      return (Exponent){.core = inner.core, .shift = inner.shift, .scale = inner.scale * right->real};
  }
  return (Exponent){.core = x, .shift = expr_like(x, 0), .scale = 1};
}

static const Expr *unscaled_max(const Match *match) {
  return expr_with(EXPR_MULTIPLY, match->max, 1 / match->scale);
}

// The first exponential that is met sets the scores. Later ones must have the same.
static const Expr *exponential_factor(Match *match, const Expr *x) {
  Exponent exponent = split_exponent(match, x);
  if (!match->scores) {
    match->unscaled = exponent.core;
    match->scale = exponent.scale;
    match->scores = expr_with(EXPR_MULTIPLY, exponent.core, exponent.scale);
  }
  if (exponent.core != match->unscaled || exponent.scale != match->scale)
    return decline(match, "its exponentials do not have the same scores");
  const Expr *shift = rewrite_expr(&match->resolve_reductions, exponent.shift);
  if (shift == unscaled_max(match)) // also where both are -inf
    return expr_like(x, 1);
  return expr_unary(EXPR_EXP, expr_with(EXPR_MULTIPLY, expr_binary(EXPR_SUBTRACT, unscaled_max(match), shift),
                                        match->scale));
}

// Whether scaling this operand scales x alike.
static bool is_linear_in(const Expr *x, int operand) {
  enum { NUMERATOR };
  enum { CONDITION, IF_TRUE, IF_FALSE };
  switch (x->opcode) {
  case EXPR_MULTIPLY: return true;
  case EXPR_DIVIDE: return operand == NUMERATOR;
  case EXPR_SELECT:
    return operand != CONDITION && expr_is(x->operands[operand == IF_TRUE ? IF_FALSE : IF_TRUE], 0);
  default: return false;
  }
}

// The one operand that changes from key to key, or -1.
static int only_varying_operand(const Expr *x) {
  int varying = -1, count = 0;
  for (int i = 0; i < opcodes[x->opcode].arity; i++)
    if (varies_with_key(x->operands[i])) {
      varying = i;
      count++;
    }
  return count == 1 ? varying : -1;
}

static const Expr *row_factor(Match *match, const Expr *weights);

static const Expr *factor_under_late_mask(Match *match, const Expr *kept, const Expr *weights) {
  const Expr *factor = row_factor(match, weights);
  double level;
  if (!factor)
    return nullptr;
  if (!level_of_masked_scores(match->scores, kept, &level))
    return decline(match, "a mask zeroes weights whose scores it has not masked");
  return expr_select(expr_with(EXPR_GREATER, match->max, level), factor, expr_like(factor, 0));
}

// The f(row) for which the weights are f * exp(s - max), or null.
static const Expr *row_factor(Match *match, const Expr *weights) {
  weights = unrounded(weights);
  if (weights->opcode == EXPR_EXP && varies_with_key(weights))
    return exponential_factor(match, weights->operands[0]);
  const Expr *kept, *rest;
  if (split_late_mask(weights, &kept, &rest))
    return factor_under_late_mask(match, kept, rest);
  if (weights->opcode == EXPR_NARROW)
    return decline(match, "its weights are rounded to 8 bits");
  int varying = only_varying_operand(weights);
  if (varying < 0 || !is_linear_in(weights, varying))
    return decline(match, arena_printf(weights->pool->arena,
                                       "after the exponential, a '%s' changes its weights from key to key",
                                       opcodes[weights->opcode].name));
  const Expr *operands[3] = {};
  operands[varying] = row_factor(match, weights->operands[varying]);
  if (!operands[varying])
    return nullptr;
  for (int i = 0; i < opcodes[weights->opcode].arity; i++)
    if (i != varying)
      operands[i] = rewrite_expr(&match->resolve_reductions, weights->operands[i]);
  return expr_rebuild(weights, operands, nullptr);
}

// The maximum of the scores, which may have been shifted already.
static const Expr *maximum_over_keys(Match *match, const Expr *term) {
  Exponent shifted = term == match->unscaled
                         ? (Exponent){.core = term, .shift = expr_like(term, 0), .scale = 1}
                         : split_exponent(match, term);
  if (shifted.core != match->unscaled)
    return nullptr;
  const Expr *shift = rewrite_expr(&match->resolve_reductions, shifted.shift);
  return expr_with(EXPR_MULTIPLY, expr_binary(EXPR_SUBTRACT, unscaled_max(match), shift), shifted.scale);
}

// A reduction of `term` over the keys, said in the kernel's values. Null if it cannot be.
static const Expr *reduce_over_keys(Match *match, Opcode combiner, const Expr *term) {
  const Expr *masked = expr_with(EXPR_EQUAL, match->unscaled, -INFINITY),
             *empty = expr_with(EXPR_EQUAL, match->max, -INFINITY);
  if (combiner == EXPR_MAXIMUM || combiner == EXPR_MAXIMUM_NUMBER)
    return maximum_over_keys(match, term);
  if (combiner == EXPR_AND)
    return term == masked ? empty : nullptr;
  if (combiner == EXPR_OR)
    return term == expr_not(masked) || term == expr_with(EXPR_GREATER, match->unscaled, -INFINITY)
               ? expr_not(empty)
               : nullptr;
  const Expr *factor = combiner == EXPR_ADD && type_is_float(term->type) ? row_factor(match, term) : nullptr;
  return factor ? expr_binary(EXPR_MULTIPLY, match->sum, factor) : nullptr;
}

static const Expr *inlined_for_live_keys(Match *match, const Expr *x) {
  x = rewrite_expr(&match->inline_maps, x);
  Rewrite live = assuming(match->is_live_key);
  return expr_is_true(match->is_live_key) ? x : rewrite_expr(&live, x);
}

static const Expr *term_at(Match *match, const Expr *reduction, const Index *row, const Index *position) {
  Rewrite placed = {.variables = {[AXIS_M] = row, [AXIS_K] = position}};
  return inlined_for_live_keys(match, rewrite_expr(&placed, live_terms(reduction).term));
}

// How many places of an axis are live, if those are the first ones. Else null.
static const Index *count_live(const Expr *is_live, const Index *axis) {
  if (expr_is_true(is_live))
    return index_constant(axis->pool, axis->range.high + 1);
  const Index *count = is_live->index ? index_plus(index_add(is_live->index, axis), 1) : nullptr;
  return count && is_size(count) ? count : nullptr;
}

// Whether the terms that a reduction counts are the keys, and so many more.
static bool sums_the_keys(const Match *match, const Kernel *kernel, const Expr *reduction, int64_t extra) {
  const Expr *is_live_term = live_terms(reduction).condition;
  const Index *key = kernel_axis(&match->attention, AXIS_J);
  if (!extra)
    return expr_substitute(is_live_term, AXIS_K, key) == match->is_live_key;
  const Index *keys = count_live(match->is_live_key, key),
              *terms = count_live(is_live_term, kernel_axis(kernel, AXIS_K));
  return keys && terms && size_exceeds_by(terms, keys, extra);
}

// The one reduction of a kernel that only stores it, row by row. Else null.
static const Expr *plain_reduction(const Kernel *kernel) {
  Exprs reductions = kernel_nodes(kernel, EXPR_REDUCTION);
  bool is_plain =
      reductions.count == 1 && writes_each_row(kernel) &&
      kernel->writes.at[0].value == expr_convert(reductions.at[0], kernel->writes.at[0].value->type);
  return is_plain ? reductions.at[0] : nullptr;
}

// Element `row` of a reduction's result. Its row may hold a few more terms than there are keys: sinks.
static const Expr *resolved_row(Match *match, const Kernel *kernel, const Index *row) {
  const Expr *reduction = plain_reduction(kernel);
  int64_t extra = kernel->extents.of[AXIS_K] - match->attention.extents.of[AXIS_J];
  if (!reduction || extra > MAX_EXTRA_KEYS || row->uses & USES(AXIS_J) ||
      !sums_the_keys(match, kernel, reduction, extra))
    return nullptr;
  const Index *keys = count_live(match->is_live_key, kernel_axis(&match->attention, AXIS_J));
  for (int64_t first = 0; first <= extra; first++) {
    const Expr *total = reduce_over_keys(
        match, (Opcode)reduction->integer,
        term_at(match, reduction, row, index_plus(kernel_axis(&match->attention, AXIS_J), first)));
    if (!total)
      continue;
    for (int64_t i = 0; i < extra; i++) {
      const Expr *sink =
          term_at(match, reduction, row, i < first ? index_constant(row->pool, i) : index_plus(keys, i));
      total = expr_binary((Opcode)reduction->integer, total, rewrite_expr(&match->resolve_reductions, sink));
    }
    origin_merge(kernel->pool->arena, &match->attention.origin, &kernel->origin);
    return expr_convert(total, kernel->writes.at[0].value->type);
  }
  return nullptr;
}

static const Expr *resolve_reduction(Rewrite *rewrite, const Expr *x) {
  Match *match = rewrite->context;
  const Kernel *reduction = reduction_behind(match, x);
  const char *obstacle = match->obstacle;
  const Expr *value =
      reduction && expr_is_true(x->operands[0]) ? resolved_row(match, reduction, x->index) : nullptr;
  match->obstacle = obstacle; // a reduction that stays a read is none
  if (value)
    PUSH(x->pool->arena, match->row_places, x->index);
  return value ? value : x;
}

// A step of the loop holds whole heads in LDS, where 8-bit floats may be widened.
enum { MAX_HEAD_BYTES = 2048 };

// Takes Q and K from the product that `read` reads, if one does not depend on the key nor the other on the
// query.
static bool match_product(Match *match, const Expr *read) {
  Kernel *attention = &match->attention;
  const Kernel *gemm = graph_producer(match->graph, read->value);
  if (!gemm || !is_plain_gemm(gemm) || !varies_with_key(read) || !expr_is_true(read->operands[0]))
    return false;
  const Expr *product = expr_argument(gemm->pool, ARGUMENT_PRODUCT, product_type(gemm));
  const int64_t *size = gemm->extents.of;
  if (size[AXIS_K] * larger(type_bytes(gemm->regions[REGION_A]->type), 2) > MAX_HEAD_BYTES)
    return decline(match, "its heads are too long to be held in LDS");
  Rewrite placed = at_output_position(gemm, read->index);
  const Write *write = write_of(gemm, read->value);
  if (write->value != expr_convert(product, read->type) || is_update(write) || !expr_is_true(write->guard) ||
      rewrite_index(&placed, write->index) != read->index)
    return decline(match, "the product of its scores has an epilogue, such as a bias or zero points");
  for (RegionName of_queries = REGION_A; of_queries <= REGION_B; of_queries++) {
    const Expr *query = rewrite_expr(&match->inline_views, rewrite_expr(&placed, gemm->regions[of_queries]));
    const Expr *key =
        rewrite_expr(&match->inline_views, rewrite_expr(&placed, gemm->regions[other_operand(of_queries)]));
    if (varies_with_key(query) || key->uses & USES(AXIS_M))
      continue;
    Rewrite scored = replacing(read, write->value);
    attention->regions[REGION_A] = query;
    attention->regions[REGION_B] = key;
    attention->regions[REGION_SCORE] = rewrite_expr(&scored, match->scores);
    attention->extents.of[AXIS_K] = size[AXIS_K];
    origin_merge(gemm->pool->arena, &attention->origin, &gemm->origin);
    if (gemm->origin.perf_config.ptr)
      attention->origin.perf_config = gemm->origin.perf_config;
    if (gemm->origin.schedule_version.ptr)
      attention->origin.schedule_version = gemm->origin.schedule_version;
    return true;
  }
  return decline(match, "a view between its products mixes queries with keys");
}

static bool covers_rows(const Kernel *attention, const Index *place, MlirValue tensor) {
  int64_t queries = attention->extents.of[AXIS_M], rows = attention->extents.of[AXIS_G] * queries;
  const Index *row = axis_variable(attention->pool, AXIS_M, rows);
  Rewrite flat = {.variables = {[AXIS_G] = index_div(row, queries), [AXIS_M] = index_mod(row, queries)}};
  return element_count(type_of(tensor)) == rows && index_fits(place, 0, rows - 1) &&
         index_invert(rewrite_index(&flat, place), rows, row, &(Inverse){});
}

// The graph may use its reductions elsewhere too: for an LSE, or to divide after the product. The kernel
// writes them, unless the scores stay: whoever reads those must get the maximum of the very same numbers.
static void take_over_reductions(const Surroundings *around, Match *match, MlirValue scores,
                                 const Kernel *product) {
  Kernel *attention = &match->attention;
  Arena *arena = attention->pool->arena;
  PUSH(arena, match->row_places,
       index_add_scaled(kernel_axis(attention, AXIS_M), kernel_axis(attention, AXIS_G),
                        attention->extents.of[AXIS_M]));
  Kernels candidates = reductions_after(around, scores);
  for (int i = 0; i < candidates.count; i++) {
    Write write = candidates.at[i]->writes.at[0];
    write.value = nullptr;
    for (int j = 0; !write.value && j < match->row_places.count; j++) {
      write.index = match->row_places.at[j];
      if (covers_rows(attention, write.index, write.result))
        write.value = resolved_row(match, candidates.at[i], write.index);
    }
    if (!write.value)
      continue;

    PUSH(arena, attention->writes, write);
    if (would_precede_itself(around, attention, candidates.at[i]))
      attention->writes.count--;
  }
  if (scores_stay(around, scores, product, attention))
    attention->writes.count = 1;
}

// Whether a user would take these for the weights of an attention: they hold an exponential and a reduction.
static bool looks_like_softmax(const Match *match, const Expr *weights) {
  Exprs exponentials = expr_find_all(weights, EXPR_EXP), reads = expr_find_all(weights, EXPR_READ);
  bool exponentiates = false, reduces = false;
  for (int i = 0; i < exponentials.count; i++)
    exponentiates |= varies_with_key(exponentials.at[i]);
  for (int i = 0; i < reads.count; i++)
    reduces |= reduction_behind(match, reads.at[i]) != nullptr;
  return exponentiates && reduces;
}

// `weights` is the operand that is tried as the softmax. If it is B, the product is the attention's
// transpose.
static bool match_attention(const Surroundings *around, Kernel *gemm, RegionName weights) {
  Graph *graph = around->graph;
  ExprPool *pool = graph->pool;
  Match match = {.graph = graph,
                 .attention = kernel_create(pool, KERNEL_ATTENTION, gemm->origin.location),
                 .scale = 1,
                 .max = expr_argument(pool, ARGUMENT_MAX, pool->f32),
                 .sum = expr_argument(pool, ARGUMENT_SUM, pool->f32)};
  match.inline_maps = match.inline_views = (Rewrite){.visit = inline_map, .context = &match};
  match.resolve_reductions = (Rewrite){.visit = resolve_reduction, .context = &match};
  Kernel *attention = &match.attention;
  Axis rows = side_of(weights), columns = side_of(other_operand(weights));
  const int64_t *size = gemm->extents.of;
  attention->origin = gemm->origin;
  attention->extents.of[AXIS_G] = size[AXIS_G];
  attention->extents.of[AXIS_M] = size[rows];
  attention->extents.of[AXIS_N] = size[columns];
  attention->extents.of[AXIS_J] = size[AXIS_K];
  Rewrite renamed = {.variables = {[AXIS_K] = kernel_axis(attention, AXIS_J)}};
  renamed.variables[rows] = kernel_axis(attention, AXIS_M);
  renamed.variables[columns] = kernel_axis(attention, AXIS_N);

  LiveTerms live = live_operand(rewrite_expr(&renamed, gemm->regions[weights]), AXIS_J,
                                expr_like(gemm->regions[weights], 0));
  match.is_live_key = live.condition;
  const Expr *inlined = inlined_for_live_keys(&match, live.term);
  const Expr *factor = row_factor(&match, inlined);
  Exprs reads = factor ? expr_find_all(match.scores, EXPR_READ) : (Exprs){};
  int product = 0;
  while (product < reads.count && !match_product(&match, reads.at[product]))
    product++;
  if (product == reads.count) {
    decline(&match, "its scores do not come from a matmul by way of elementwise ops and views");
    if (looks_like_softmax(&match, inlined))
      kernel_note(gemm, "not an attention: %s", match.obstacle);
    return false;
  }

  const Expr **scores = &attention->regions[REGION_SCORE];
  *scores = expr_select(match.is_live_key, *scores, expr_like(*scores, -INFINITY));
  attention->regions[REGION_V] = rewrite_expr(&renamed, gemm->regions[other_operand(weights)]);
  attention->regions[REGION_FIRST_KEY] = expr_integer(pool, pool->i32, 0);
  attention->regions[REGION_LAST_KEY] = expr_integer(pool, pool->i32, size[AXIS_K] - 1);
  renamed.arguments[ARGUMENT_PRODUCT] =
      expr_binary(EXPR_MULTIPLY, expr_argument(pool, ARGUMENT_WEIGHTED, pool->f32), factor);
  PUSH(pool->arena, attention->writes, rewrite_write(&renamed, gemm->writes.at[0]));
  take_over_reductions(around, &match, reads.at[product]->value, gemm);
  extract_band(graph, attention);
  *gemm = *attention;
  for (int i = 0; i < gemm->writes.count; i++)
    table_put(&graph->producers, gemm->writes.at[i].result.ptr, gemm);
  return true;
}

void recognize_attention(Graph *graph) {
  Surroundings around = surroundings_of(graph);
  for (int i = 0; i < graph->kernels.count; i++) {
    Kernel *gemm = graph->kernels.at[i];
    bool could_be_one =
        is_plain_gemm(gemm) && gemm->writes.count == 1 && type_is_float(gemm->regions[REGION_A]->type);
    if (could_be_one &&
        (match_attention(&around, gemm, REGION_A) || match_attention(&around, gemm, REGION_B)))
      around.last_made = (const Kernel **)&graph->kernels.at[i];
  }
  graph_tidy(graph);
}
