// A GEMM, for one workgroup.
#include "transforms/blockwise/workgroup.h"

#include "scalar/runs.h"
#include "support/numbers.h"
#include "transforms/blockwise/product.h"

// Walks the tiles in bands of rows, down first, so that workgroups that run together share rows and columns.
static Window place_tile(Workgroup *w, const Tiling *t) {
  const int64_t *size = w->kernel.extents.of;
  int64_t rows = ceil_div(size[AXIS_M], t->m), columns = ceil_div(size[AXIS_N], t->n);
  const Index *id = begin_grid(w, size[AXIS_G] * rows * columns, (int)(t->m_waves * t->n_waves));
  const Index *tile = index_mod(id, rows * columns);
  int64_t band = smaller(t->band, rows), banded = rows / band * band, rest = larger(rows - banded, 1);
  const Index *in_rest = index_plus(tile, -banded * columns);
  const Expr *in_band = expr_below(in_rest, 0);
  MlirType i32 = w->pool->i32;
  const Expr *row = expr_select(
      in_band,
      expr_index(index_add_scaled(index_mod(tile, band), index_div(tile, band * columns), band), i32),
      expr_index(index_plus(index_mod(in_rest, rest), banded), i32));
  const Expr *column = expr_select(in_band, expr_index(index_digit(tile, band, columns), i32),
                                   expr_index(index_div(in_rest, rest), i32));
  Window window =
      window_along((Window){}, AXIS_G,
                   named(expr_index(index_div(id, rows * columns), i32), (Range){0, size[AXIS_G] - 1}), 1);
  window = window_along(window, AXIS_M, named(row, (Range){0, rows - 1}), t->m);
  return window_along(window, AXIS_N, named(column, (Range){0, columns - 1}), t->n);
}

static OperandRing operand_ring(Workgroup *w, Window window, Part part, const Mma *mma, Layout wanted,
                                int64_t slots) {
  Axis side = part == PART_A ? AXIS_M : AXIS_N;
  const Expr *element = w->kernel.parts[part];
  Axis other = part == PART_A ? AXIS_N : AXIS_M;
  bool streamed = is_streamed(w, &window, USES(other), element);
  window.tile[other] = 0;
  element = in_window(w, &window, element, AXIS_K, expr_like(element, 0));

  return ring_for(
      w, (Operand){part == PART_A ? "A" : "B", element, side, AXIS_K, wanted, mma, .streamed = streamed},
      slots);
}

// The sum of one operand alone is its product with ones. One instruction's width of them is enough.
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

// An instruction whose sums are coarse starts afresh for each tile, so that its error does not grow with K.
static MlirValue add_product(Workgroup *w, const Mma *mma, Factor a, Factor b, MlirValue total) {
  if (!mma_sums_coarsely(mma))
    return multiply_tiles(w, mma, AXIS_K, a, b, total);
  Layout layout = tile_layout(total);
  const Expr *sum = tile_element(w, 0, total);
  MlirValue product =
      multiply_tiles(w, mma, AXIS_K, a, b, map_tiles(w, &layout, (Values){}, expr_like(sum, 0)));
  return map_tiles(w, &layout, VALUES(total, product),
                   expr_binary(EXPR_ADD, sum, tile_element(w, 1, product)));
}

void lower_gemm(Workgroup *w) {
  const Kernel *gemm = &w->kernel;
  ExprPool *pool = w->pool;
  Tiling t = tiling_of(gemm->tiling);
  const Expr *a_element = gemm->parts[PART_A], *b_element = gemm->parts[PART_B];
  const Mma *mma = chip_mma(w->chip, type_text(pool->arena, a_element->type),
                            type_text(pool->arena, b_element->type), t.mma_size, t.mma_depth);

  // A lane's neighbouring sums lie along the axis in which the first result is contiguous, so stores are
  // wide, unless waves that issue an instruction together lie along that axis.
  Side m = {AXIS_M, (int)t.m, (int)t.m_waves}, n = {AXIS_N, (int)t.n, (int)t.n_waves};
  bool stores_along_m = gemm->writes.count && runs_along(gemm->writes.at[0].index, AXIS_M, AXIS_N);
  bool m_runs_down = m.waves % mma->form->waves || (stores_along_m && n.waves % mma->form->waves == 0);
  Layout sums = m_runs_down ? result_layout(mma, m, n) : result_layout(mma, n, m);
  DepthOrder order = widest_order(mma, AXIS_K, (int)t.k, type_bytes(a_element->type));

  Window output = place_tile(w, &t);
  const Index *first = index_constant(&pool->indices, 0),
              *end = index_plus(first, ceil_div(gemm->extents.of[AXIS_K], t.k));
  const Index *trip = trip_variable(first, end);
  Window step = window_along(output, AXIS_K, trip, t.k);
  int64_t slots = smaller(t.slots, end->constant);
  OperandRing rings[] = {
      operand_ring(w, step, PART_A, mma, operand_layout(mma, m, order, &sums.waves), slots),
      operand_ring(w, step, PART_B, mma, operand_layout(mma, n, order, &sums.waves), slots)};

  // The product, and for zero points the sums of A and of B, each with the operand that ones stand in for.
  const Expr *zero = expr_like(expr_argument(pool, 0, product_type(gemm)), 0);
  Values totals = {};
  Factor ones[MAX_KERNEL_ARGUMENTS][2] = {};
  PUSH(pool->arena, totals, map_tiles(w, &sums, (Values){}, zero));
  int last = ARGUMENT_B_SUM;
  while (last > ARGUMENT_PRODUCT && !epilogue_uses(gemm, expr_argument(pool, last, zero->type)))
    last--;
  for (int i = ARGUMENT_A_SUM; i <= last; i++) {
    Part other = i == ARGUMENT_A_SUM ? PART_B : PART_A;
    Axis side = other == PART_B ? AXIS_N : AXIS_M;
    Layout narrow_sums = without_side(&sums, side, mma),
           narrow_operand = without_side(&rings[other].plan.wanted, side, mma);
    ones[i][other].value = map_tiles(w, &narrow_operand, (Values){}, expr_like(gemm->parts[other], 1));
    PUSH(pool->arena, totals, map_tiles(w, &narrow_sums, (Values){}, zero));
  }

  Loop loop = loop_begin(w, first, end, totals);
  fill(w, &rings[PART_A], trip);
  fill(w, &rings[PART_B], trip);
  Factor a = acquire(w, &rings[PART_A], trip), b = acquire(w, &rings[PART_B], trip);
  for (int i = 0; i < totals.count; i++)
    loop.carried.at[i] = add_product(w, mma, ones[i][PART_A].value.ptr ? ones[i][PART_A] : a,
                                     ones[i][PART_B].value.ptr ? ones[i][PART_B] : b, loop.carried.at[i]);
  release(w, a);
  release(w, b);
  totals = loop_end(w, loop, loop.carried);

  write_tiles(w, &sums, totals, writes_in_window(w, &output, gemm->writes));
}
