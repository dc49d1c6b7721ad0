// A kernel with products, for one workgroup. It is one loop.
//
//   In a GEMM it runs along K, and each trip adds to the inner product.
//   In a chain it runs along the keys. Each trip makes a whole inner product, turns these scores into
//   weights, and adds their product with V to the outer one.
#include "transforms/blockwise/workgroup.h"

#include "dialect/rock.h"
#include "support/numbers.h"
#include "transforms/attention/attention.h"
#include "transforms/blockwise/keys.h"
#include "transforms/blockwise/side_sums.h"
#include "transforms/blockwise/softmax.h"
#include "transforms/blockwise/supply.h"
#include "transforms/gridwise/late.h"
#include "transforms/gridwise/tiling.h"

#include <math.h>

enum { G = USES(AXIS_G), M = USES(AXIS_M), N = USES(AXIS_N), J = USES(AXIS_J) };

typedef struct {
  Workgroup *w;
  const Kernel *kernel;
  Tiling tiling;
  ProductPlan plan;

  Window tile, step; // of the results, and of one trip
  const Index *first, *end, *trip;
  KeyTiles keys;

  Supply a, b, v, scales[REGION_B + 1];
  Factor queries; // in a chain, A is the same in every trip
  Sums sums;      // of a GEMM
  Softmax softmax;
} Products;

static bool has_softmax(const Products *p) { return p->kernel->kind == KERNEL_ATTENTION; }

// A tile of which nothing is written makes no trip.
static const Index *steps_along_depth(Products *p) {
  Workgroup *w = p->w;
  const Index *steps = tiles_along(w, AXIS_K, p->tiling.k);
  const Expr *bound = loaded_row_bound(p->kernel);
  if (expr_is_true(bound))
    return steps;
  await_launches(w);
  bound =
      expr_substitute(in_window(w, &p->tile, bound, AXIS_M, nullptr), AXIS_M, index_constant(steps->pool, 0));
  const Expr *all = expr_index(steps, w->pool->i32);
  return named(expr_select(bound, all, expr_like(all, 0)), (Range){0, steps->range.high});
}

static void choose_steps(Products *p) {
  const Tiling *t = &p->tiling;
  const Index *zero = index_constant(&p->w->pool->indices, 0);
  if (!is_chain(p->kernel)) {
    p->first = zero;
    p->end = steps_along_depth(p);
    p->trip = trip_variable(p->first, p->end);
    p->step = window_along(p->tile, AXIS_K, p->trip, t->k);
    return;
  }
  p->keys = key_tiles(p->w, &p->tile, &p->plan.products, t->j);
  p->first = p->keys.first;
  p->end = p->keys.end;
  emit_index(&p->w->emitter, p->end,
             p->w->pool->index); // a length is loaded first, since the keys wait for it
  p->trip = trip_variable(p->first, p->end);
  p->step = window_along(window_along(p->tile, AXIS_K, zero, t->k), AXIS_J, p->trip, t->j);
}

// Of one of the kernel's operands, over the axes of a trip's tile of it.
static Supply supply_of(const Products *p, RegionName region) {
  const ProductPlan *plan = &p->plan;
  const Operand of_gemm[] = {
      {.name = "A", .side = AXIS_M, .depth = AXIS_K, .wanted = plan->a, .mma = plan->inner},
      {.name = "B", .side = AXIS_N, .depth = AXIS_K, .wanted = plan->b, .mma = plan->inner}};
  const Operand of_chain[] = {
      {.name = "Q", .side = AXIS_M, .depth = AXIS_K, .wanted = plan->a, .mma = plan->inner},
      {.name = "K", .side = AXIS_J, .depth = AXIS_K, .wanted = plan->b, .mma = plan->inner},
      {.name = "V", .side = AXIS_N, .depth = AXIS_J, .wanted = plan->v, .mma = plan->outer}};
  Operand operand = is_chain(p->kernel) ? of_chain[region] : of_gemm[region];
  Uses own = USES(operand.side) | USES(operand.depth);
  Uses others = (M | N) & ~own;
  if (own & J)
    others = M | N;
  Window window = window_only(&p->step, G | own);
  bool is_late = late_codes(p->w->chip, p->kernel, region, &p->tiling);
  operand.is_transposed = transposes_nibbles(p->w->chip, p->kernel, region, &p->tiling);
  int siblings = layout_extent(&operand.wanted, AXIS_S);
  Codes *late = is_late ? NEW(p->w->pool->arena, Codes, siblings) : nullptr;
  Exprs each = {};
  for (int i = 0; i < siblings; i++) {
    const Expr *x = of_sibling(p->kernel->regions[region], i);
    if (late)
      late[i] = codes_in(x, (OperandAxes){operand.side, operand.depth});
    operand.streamed = is_streamed(p->w, &p->step, others, late ? late[i].words[0] : x);
    if (own & J)
      x = of_live_keys(p->w, &p->keys, x, late ? &late[i] : nullptr);
    PUSH(p->w->pool->arena, each, x);
  }
  return plan_supply(p->w, &window, operand, each, late);
}

// Such a workgroup stays, and loads for its next tile meanwhile.
static bool takes_many_tiles(const Products *p) {
  return p->w->chip->producer_waves && mma_reads_lds(p->plan.inner) && p->w->grid > p->w->chip->compute_units;
}

static Factor hold_queries(Products *p) {
  Workgroup *w = p->w;
  Operand queries = supply_of(p, REGION_A).operand;
  if (!p->tiling.queries_in_lds) {
    kernel_note(&w->kernel, "Q: read plainly, because it is held in registers");
    return (Factor){.value = map_tiles(w, &queries.wanted, (Values){}, queries.elements.at[0])};
  }
  const Index *once = index_constant(&w->pool->indices, 0);
  queries.streamed = false;
  int64_t bytes = p->tiling.m * p->tiling.k * type_bytes(p->kernel->regions[REGION_A]->type);
  bool has_room = tiling_lds_bytes(w->chip, p->kernel, &p->tiling) + bytes + w->chip->ring_alignment <=
                  w->chip->lds_bytes;
  p->a.ring = ring_for(w, queries, takes_many_tiles(p) && has_room ? 2 : 1);
  fill(w, &p->a.ring, once);
  return acquire(w, &p->a.ring, once);
}

// Weights do not wait for the launch before, so their first loads are on their way while it ends. They are
// also on their way while a held A is computed.
static void supply_gemm(Products *p, int64_t slots) {
  Workgroup *w = p->w;
  bool holds_a = p->tiling.holds_a;
  if (!holds_a)
    p->a = supply_of(p, REGION_A);
  p->b = supply_of(p, REGION_B);
  Operand *a = &p->a.operand, *b = &p->b.operand;
  a->is_early = !holds_a && is_settled(w, a->elements);
  b->is_early = is_settled(w, b->elements);
  if (!a->is_early && !b->is_early)
    await_launches(w);
  b->is_early |= holds_a;
  declare_supply(w, &p->a, slots);
  declare_supply(w, &p->b, slots);
  await_launches(w);
  for (RegionName region = REGION_A; region <= REGION_B && p->kernel->scales[region]; region++) {
    p->scales[region] = plan_scales(w, &p->step, region, &p->plan.scales[region], p->plan.inner);
    declare_supply(w, &p->scales[region], slots);
  }
  if (holds_a)
    p->a.ring = hold_rows(w, &p->tile, &p->plan.a, p->plan.inner);
}

static void supply_chain(Products *p, int64_t slots) {
  p->queries = hold_queries(p);
  p->b = supply_of(p, REGION_B);
  declare_supply(p->w, &p->b, slots);
  p->v = supply_of(p, REGION_V);
  declare_supply(p->w, &p->v, slots);
}

static void supply_operands(Products *p) {
  int64_t trips = p->trip->range.high - p->trip->range.low + 1;
  int64_t slots = smaller(p->tiling.slots, takes_many_tiles(p) ? 2 * trips : trips);
  if (is_chain(p->kernel))
    supply_chain(p, slots);
  else
    supply_gemm(p, slots);
  load_table(p->w, &p->a);
  load_table(p->w, &p->b);
  load_table(p->w, &p->v);
}

// What the loop carries.
static Values start_totals(Products *p) {
  Workgroup *w = p->w;
  Values totals = {};
  if (has_softmax(p)) {
    // A plain scale is left for the softmax, which folds it into its exponent.
    p->softmax = softmax_create(w, &p->plan.products, &p->plan.weighted, plain_score_scale(p->kernel));
    return softmax_start(&p->softmax);
  }
  if (is_chain(p->kernel)) {
    PUSH(w->pool->arena, totals,
         map_tiles(w, &p->plan.weighted, (Values){}, expr_real(w->pool, w->pool->f32, 0)));
    return totals;
  }
  p->sums = begin_sums(w, &p->plan);
  for (int i = 0; i < p->sums.count; i++)
    PUSH(w->pool->arena, totals, p->sums.at[i].start);
  return totals;
}

static void step_along_depth(Products *p, Values totals) {
  Workgroup *w = p->w;
  const Supply *supplies[] = {&p->a, &p->b, &p->scales[REGION_A], &p->scales[REGION_B]};
  Factor taken[COUNT(supplies)], *a = &taken[REGION_A], *b = &taken[REGION_B], *scales = &taken[REGION_B + 1];
  for (int i = 0; i < COUNT(supplies); i++)
    fill(w, &supplies[i]->ring, p->trip);
  for (int i = 0; i < COUNT(supplies); i++)
    taken[i] = take(w, supplies[i], p->trip);
  for (RegionName region = REGION_A; region <= REGION_B && has_exponents(p->kernel); region++)
    taken[region].exponents = scales[region].value;
  if (scales_sums(p->kernel))
    totals.at[0] = add_scaled_block(w, p->plan.inner, *a, *b,
                                    VALUES(scales[REGION_A].value, scales[REGION_B].value), totals.at[0]);
  else
    for (int i = 0; i < totals.count; i++)
      totals.at[i] = add_to_sum(w, p->plan.inner, &p->sums.at[i], *a, *b, totals.at[i]);
  for (int i = 0; i < COUNT(supplies); i++)
    release(w, taken[i]);
}

// A score is computed once, so no other reader could see its products rounded.
static const Expr *contract(Rewrite *, const Expr *x) { return expr_contracted(x); }

static MlirValue weights_of(Products *p, MlirValue products, Values totals) {
  Workgroup *w = p->w;
  const Layout *layout = &p->plan.products;
  Window window = window_only(&p->step, G | M | J);
  const Expr *product = tile_element(w, 0, products);
  const Expr *score = p->softmax.scale
                          ? expr_convert(product, w->pool->f32)
                          : in_window(w, &window, p->kernel->regions[REGION_SCORE], AXIS_J, nullptr);
  MlirValue scores = products;
  if (score != product)
    scores = map_tiles(w, layout, VALUES(products), rewrite_expr(&(Rewrite){.visit = contract}, score));
  scores = mask_edge(w, &p->step, &p->keys, scores, has_softmax(p) ? -INFINITY : 0);
  MlirType type = p->kernel->regions[REGION_V]->type;
  if (has_softmax(p))
    return softmax_step(&p->softmax, totals, scores, type);
  return map_tiles(w, layout, VALUES(scores), expr_convert(tile_element(w, 0, scores), type));
}

// An instruction may want each weight in two lanes.
static Factor as_operand(Products *p, MlirValue weights) {
  if (digits_equal(&p->plan.weights.lanes, &p->plan.products.lanes))
    return (Factor){.value = weights};
  return (Factor){.value = BUILD(here(&p->w->emitter), &rock_blockwise_pool_op, .groups = {VALUES(weights)},
                                 .type = tile_type_get(&p->plan.weights, element_type(type_of(weights))))};
}

static void step_along_keys(Products *p, Values totals) {
  Workgroup *w = p->w;
  fill(w, &p->b.ring, p->trip);
  fill(w, &p->v.ring, p->trip);
  Factor keys = take(w, &p->b, p->trip);
  const Expr *zero = expr_like(expr_argument(w->pool, ARGUMENT_PRODUCT, product_type(p->kernel)), 0);
  MlirValue products = multiply_tiles(w, p->plan.inner, AXIS_K, keys, p->queries,
                                      map_tiles(w, &p->plan.products, (Values){}, zero));
  release(w, keys);
  Factor weights = as_operand(p, weights_of(p, products, totals));
  Factor values = take(w, &p->v, p->trip);
  MlirValue *weighted = &totals.at[has_softmax(p) ? SOFTMAX_WEIGHTED : ARGUMENT_WEIGHTED];
  *weighted = multiply_tiles(w, p->plan.outer, AXIS_J, values, weights, *weighted);
  release(w, values);
}

static Layout merged_layout(const Products *p) {
  Layout merged;
  layout_shared_out(is_chain(p->kernel) ? &p->plan.weighted : &p->plan.products, AXIS_N, &merged);
  return merged;
}

// Interleaved instructions leave a lane's neighbouring results in different sums.
static Layout in_longest_runs(Layout layout) { return layout_led_by(&layout, layout.registers.at[0].axis); }

static Values with_first_in_longest_runs(Workgroup *w, Values results, int count) {
  for (int i = 0; i < count; i++) {
    Layout own = tile_layout(results.at[i]), led = in_longest_runs(own);
    if (!digits_equal(&own.registers, &led.registers))
      results.at[i] = map_tiles(w, &led, VALUES(results.at[i]), tile_element(w, 0, results.at[i]));
  }
  return results;
}

// The epilogue's arguments. Waves that shared out the loop's steps add up their sums, and share those out.
static Values finish_totals(Products *p, Values totals) {
  Workgroup *w = p->w;
  if (has_softmax(p))
    return softmax_finish(&p->softmax, totals);
  Layout merged = merged_layout(p);
  totals.at[0] = reduce_tile(w, totals.at[0], EXPR_ADD, &merged);
  int siblings = layout_extent(&merged, AXIS_S);
  Values each = {};
  for (int i = 0; siblings > 1 && i < siblings; i++)
    PUSH(w->pool->arena, each, pick_sibling(w, totals.at[0], i));
  return siblings > 1 ? each : totals;
}

static Products products_of(Workgroup *w) {
  Products p = {.w = w, .kernel = &w->kernel, .tiling = tiling_of(w->kernel.tiling)};
  p.plan = plan_products(w->chip, p.kernel, &p.tiling);
  return p;
}

Layout layout_of_sums(Workgroup *w) {
  Products p = products_of(w);
  Layout layout = merged_layout(&p);
  layout.registers = digits_without(&layout.registers, AXIS_S);
  return in_longest_runs(layout);
}

Values multiply_tile(Workgroup *w, const Window *tile, Writes writes) {
  Products p = products_of(w);
  p.tile = *tile;
  if (is_chain(p.kernel))
    await_launches(w);
  choose_steps(&p);
  supply_operands(&p);

  Layout layout = layout_of_sums(w);
  Epilogue epilogue = begin_epilogue(w, &layout, writes_in_window(w, tile, writes));

  Loop loop = loop_begin(w, p.first, p.end, start_totals(&p));
  if (is_chain(p.kernel))
    step_along_keys(&p, loop.carried);
  else
    step_along_depth(&p, loop.carried);
  Values totals = loop_end(w, loop, loop.carried);
  const Factor resident[] = {p.queries, p.a.table, p.b.table, p.v.table};
  for (int i = 0; i < COUNT(resident); i++)
    release(w, resident[i]);

  Values sums = with_first_in_longest_runs(w, finish_totals(&p, totals), (int)p.kernel->extents.of[AXIS_S]);
  if (writes.count)
    end_epilogue(w, &epilogue, sums);
  return sums;
}

Window lower_products(Workgroup *w) {
  if (w->kernel.reduced)
    return walk_products(w);
  Tiling tiling = tiling_of(w->kernel.tiling);
  Window tile = place_tile(w, &tiling);
  multiply_tile(w, &tile, w->kernel.writes);
  return tile;
}
