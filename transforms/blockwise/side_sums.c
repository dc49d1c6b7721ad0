#include "transforms/blockwise/side_sums.h"

#include "support/numbers.h"

// One instruction's width of ones is enough.
static Layout without_side(const Layout *layout, Axis side, const Mma *mma) {
  Layout narrow = *layout;
  narrow.registers = (Digits){};
  FOR_EACH_DIGIT(digit, &layout->registers)
    digits_push(&narrow.registers,
                digit->axis == side ? (int)smaller(digit->extent, larger(mma->size / digit->stride, 1))
                                    : digit->extent,
                digit->axis, digit->stride);
  return layout_renamed(&narrow, side, AXIS_COPY);
}

static MlirValue zeros(Workgroup *w, const Layout *layout) {
  return map_tiles(w, layout, (Values){}, expr_like(epilogue_argument(&w->kernel, ARGUMENT_PRODUCT), 0));
}

static Sum sum_without(Workgroup *w, const ProductPlan *plan, RegionName replaced) {
  Axis side = replaced == REGION_B ? AXIS_N : AXIS_M;
  Layout totals = without_side(&plan->products, side, plan->inner),
         ones = without_side(replaced == REGION_B ? &plan->b : &plan->a, side, plan->inner);
  Sum sum = {};
  sum.ones[replaced].value = map_tiles(w, &ones, (Values){}, expr_like(w->kernel.regions[replaced], 1));
  sum.start = zeros(w, &totals);
  return sum;
}

Sums begin_sums(Workgroup *w, const ProductPlan *plan) {
  Arena *arena = w->pool->arena;
  Sums sums = {};
  PUSH(arena, sums, (Sum){.start = zeros(w, &plan->products)});
  if (!sums_an_operand(&w->kernel))
    return sums;
  PUSH(arena, sums, sum_without(w, plan, REGION_B));
  if (epilogue_uses(&w->kernel, ARGUMENT_B_SUM))
    PUSH(arena, sums, sum_without(w, plan, REGION_A));
  return sums;
}

// An instruction whose sums are coarse starts afresh for each tile, so that its error does not grow with K.
MlirValue add_to_sum(Workgroup *w, const Mma *mma, const Sum *sum, Factor a, Factor b, MlirValue total) {
  if (sum->ones[REGION_A].value.ptr)
    a = sum->ones[REGION_A];
  if (sum->ones[REGION_B].value.ptr)
    b = sum->ones[REGION_B];
  if (!mma_sums_coarsely(mma))
    return multiply_tiles(w, mma, AXIS_K, a, b, total);
  Layout layout = tile_layout(total);
  const Expr *earlier = tile_element(w, 0, total);
  MlirValue product =
      multiply_tiles(w, mma, AXIS_K, a, b, map_tiles(w, &layout, (Values){}, expr_like(earlier, 0)));
  return map_tiles(w, &layout, VALUES(total, product),
                   expr_binary(EXPR_ADD, earlier, tile_element(w, 1, product)));
}

MlirValue add_scaled_block(Workgroup *w, const Mma *mma, Factor a, Factor b, Values scales, MlirValue total) {
  Layout layout = tile_layout(total);
  bool is_real = type_is_float(w->kernel.regions[REGION_A]->type);
  const Expr *zero = expr_like(expr_argument(w->pool, 0, is_real ? w->pool->f32 : w->pool->i32), 0);
  MlirValue block = multiply_tiles(w, mma, AXIS_K, a, b, map_tiles(w, &layout, (Values){}, zero));
  const Expr *scale = expr_binary(EXPR_MULTIPLY, tile_element(w, 2, scales.at[REGION_A]),
                                  tile_element(w, 3, scales.at[REGION_B]));
  const Expr *sum =
      expr_fma(expr_convert(tile_element(w, 1, block), w->pool->f32), scale, tile_element(w, 0, total));
  return map_tiles(w, &layout, VALUES(total, block, scales.at[REGION_A], scales.at[REGION_B]), sum);
}
