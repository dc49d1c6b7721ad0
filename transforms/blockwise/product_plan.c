#include "transforms/blockwise/product_plan.h"

#include "scalar/runs.h"
#include "support/numbers.h"
#include "transforms/blockwise/mma_layouts.h"
#include "transforms/gridwise/late.h"
#include "transforms/gridwise/tiling.h"

static Side side_along(Axis axis, int64_t tile, int64_t waves) {
  return (Side){.axis = axis, .tile = (int)tile, .waves = (int)waves};
}

// Where codes run along the side and no read can turn them, a lane takes several rows instead.
static void interleave_for(const Chip *chip, const Kernel *kernel, RegionName region, const Tiling *t,
                           const Mma *mma, Side *side) {
  const Codes *codes = late_codes(chip, kernel, region, t);
  const Expr *read = codes ? word_at(codes, codes->words[0], kernel_axis(kernel, codes->along)) : nullptr;
  bool reads_codes = read && read->opcode == EXPR_READ;
  bool rows_are_fixed =
      mma_reads_lds(mma) || sums_an_operand(kernel) || transposes_nibbles(chip, kernel, region, t);
  if (!reads_codes || rows_are_fixed)
    return;
  int rows = side->tile / side->waves;
  side->is_interleaved = rows == power_of_two_factor(rows) &&
                         runs_along(read->index, side->axis, operand_axes(kernel, region).depth);
}

static DepthOrder order_for(const Chip *chip, const Kernel *kernel, RegionName region, const Tiling *t,
                            const Mma *mma) {
  int depth = (int)(t->k / t->k_waves);
  if (has_exponents(kernel))
    return scaled_order(mma, AXIS_K, depth, type_bits(kernel->regions[region]->type));
  if (late_codes(chip, kernel, REGION_A, t) || late_codes(chip, kernel, REGION_B, t))
    return joined_order(mma, AXIS_K, depth);
  return widest_order(mma, AXIS_K, depth, type_bytes(kernel->regions[REGION_A]->type));
}

static Digits with_waves_along_depth(Digits waves, const Tiling *t, int block) {
  digits_push(&waves, (int)t->k_waves, AXIS_K, (int)(t->k / t->k_waves / block));
  return waves;
}

static void plan_gemm(const Chip *chip, const Kernel *gemm, const Tiling *t, ProductPlan *plan) {
  const Mma *mma = plan->inner;
  Side sides[] = {side_along(AXIS_M, t->m, t->m_waves), side_along(AXIS_N, t->n, t->n_waves)};
  sides[REGION_B].siblings = (int)gemm->extents.of[AXIS_S];
  for (RegionName region = REGION_A; region <= REGION_B; region++)
    interleave_for(chip, gemm, region, t, mma, &sides[region]);
  RegionName across = across_operand(gemm, t, mma->form);
  RegionName down = across == REGION_A ? REGION_B : REGION_A;
  plan->products = result_layout(mma, sides[down], sides[across]);

  Digits squares = plan->products.waves, waves = with_waves_along_depth(squares, t, 1);
  digits_push(&plan->products.waves, (int)t->k_waves, AXIS_PART, 1);
  plan->a = operand_layout(mma, sides[REGION_A], order_for(chip, gemm, REGION_A, t, mma), &waves);
  plan->b = operand_layout(mma, sides[REGION_B], order_for(chip, gemm, REGION_B, t, mma), &waves);
  if (scales_sums(gemm)) {
    plan->scales[REGION_A] = layout_reduced(&plan->products, AXIS_N, AXIS_COPY, AXIS_COPY);
    plan->scales[REGION_A].registers = digits_without(&plan->scales[REGION_A].registers, AXIS_S);
    plan->scales[REGION_B] = layout_reduced(&plan->products, AXIS_M, AXIS_COPY, AXIS_COPY);
  }
  for (RegionName region = REGION_A; region <= REGION_B && has_exponents(gemm); region++) {
    waves = with_waves_along_depth(squares, t, mma->scale_block);
    plan->scales[region] =
        operand_layout(mma, sides[region], order_of_exponents(mma, AXIS_K, (int)(t->k / t->k_waves)), &waves);
  }
}

// A lane's scores are short runs of keys, and V must be read in those runs. But which key a row of the first
// product takes is free, so the keys are dealt out such that two runs join and make one full read.
static void lengthen_runs_of_keys(Layout *scores, Layout *key_rows, int value_bytes) {
  Digits held = digits_along(&scores->registers, AXIS_J);
  if (2 * held.at[0].extent * value_bytes != GRANULE_BYTES || !held.at[1].extent || held.at[1].extent % 2)
    return;
  *scores = layout_with_bit_moved(scores, AXIS_J, held.at[1].stride, held.at[0].extent);
  *key_rows = layout_with_bit_moved(key_rows, AXIS_J, held.at[1].stride, held.at[0].extent);
}

// The scores have the keys along a lane's registers. So a row's softmax is nearly all local, and the weights
// are already laid out as an operand of the outer product.
static void plan_chain(const Chip *chip, const Kernel *chain, const Tiling *t, ProductPlan *plan) {
  const Expr *v = chain->regions[REGION_V];
  Side queries = side_along(AXIS_M, t->m, t->m_waves), keys = side_along(AXIS_J, t->j, t->j_waves),
       values = side_along(AXIS_N, t->n, 1);
  Layout *scores = &plan->products;
  plan->outer = best_mma(chip, v, v, t->mma_size, t->j / t->j_waves);
  interleave_for(chip, chain, REGION_V, t, plan->outer, &values);
  *scores = result_layout(plan->inner, keys, queries);
  plan->weighted = result_layout(plan->outer, values, queries);
  plan->weighted.waves =
      layout_reduced(scores, AXIS_J, AXIS_COPY, AXIS_PART).waves; // they share out the keys

  DepthOrder head = order_for(chip, chain, REGION_B, t, plan->inner);
  plan->b = operand_layout(plan->inner, keys, head, &scores->waves);
  if (!chip_transposed_read(chip, type_bits(v->type)))
    lengthen_runs_of_keys(scores, &plan->b, type_bytes(v->type));
  plan->a = operand_layout(plan->inner, queries, head, &scores->waves);
  plan->weights = *scores;
  if (mma_copies(plan->outer) > 1)
    layout_pooled(scores, &plan->weights);
  plan->v = operand_layout(plan->outer, values, order_of_result(&plan->weights, AXIS_J), &scores->waves);
}

ProductPlan plan_products(const Chip *chip, const Kernel *kernel, const Tiling *t) {
  Arena *arena = kernel->pool->arena;
  ProductPlan plan = {.inner = chip_mma(chip, type_text(arena, kernel->regions[REGION_A]->type),
                                        type_text(arena, kernel->regions[REGION_B]->type), t->mma_size,
                                        t->mma_depth)};
  if (is_chain(kernel))
    plan_chain(chip, kernel, t, &plan);
  else
    plan_gemm(chip, kernel, t, &plan);
  return plan;
}
