#include "transforms/gridwise/gemm_sources.h"

#include "dialect/codes.h"
#include "scalar/runs.h"
#include "support/numbers.h"
#include "transforms/gridwise/accesses.h"
#include "transforms/gridwise/tiling.h"

int64_t source_bytes(Source source, int64_t elements) { return elements * source.bits / 8; }

static int64_t even_rows_of(const Expr *read, Axis side) {
  if (read->operands[0]->uses & USES(side))
    return 1;
  const Index *moving = index_part(read->index, USES(side));
  for (int i = 0; i < moving->count; i++)
    if (moving->summands[i].term->kind == TERM_REMAINDER &&
        moving->summands[i].term->operand->total_terms == 1)
      return moving->summands[i].term->number;
  return 0;
}

static Source with_scales(Source source, const Kernel *gemm, RegionName region) {
  Nodes all = {};
  if (source.is_late)
    nodes_add(&all, of_sibling(gemm->regions[region], 0));
  if (gemm->scales[region])
    nodes_add(&all, of_sibling(gemm->scales[region], 0));
  if (scales_sums(gemm))
    source.rows_per_scale = longest_repeat(gemm->scales[region], side_of(region), MAX_TILE_ROWS);
  Exprs reads = nodes_with(&all, EXPR_READ);
  for (const Expr *const *read = reads.at; read < reads.at + reads.count; read++) {
    source.scales +=
        (*read)->uses & USES(AXIS_K) && longest_repeat(*read, AXIS_K, EXPONENT_BLOCK) == EXPONENT_BLOCK;
    source.scale_rows += scales_per_row(gemm, region, *read) * type_bytes((*read)->type) > GRANULE_BYTES;
  }
  return source;
}

Source source_of_elements(const Kernel *gemm, RegionName region) {
  Axis side = side_of(region);
  const Expr *x = region == REGION_B ? sibling_operand(gemm, 0) : gemm->regions[region];
  const Expr *read = main_read(expr_find_all(x, EXPR_READ), USES(side) | USES(AXIS_K));
  int bytes = type_bytes(x->type);
  Source source = {.bits = 8 * bytes, .run_bytes = GRANULE_BYTES, .even_rows = 1};
  if (read) {
    Axis axis = runs_along(read->index, side, AXIS_K) ? side : AXIS_K;
    source.run_bytes = bytes * longest_run(read, axis, gemm->extents.of[axis], GRANULE_BYTES / bytes);
    source.is_plain = x == read;
    source.is_strided = axis != AXIS_K;
    source.even_rows = even_rows_of(read, side);
  }
  return with_scales(source, gemm, region);
}

Source source_of_words(const Kernel *gemm, RegionName region) {
  const Codes *codes = codes_of(gemm, region);
  if (!codes->word_count)
    return (Source){};
  Axis side = side_of(region);
  Extents words = gemm->extents;
  words.of[codes->along] = ceil_div(words.of[codes->along], codes->elements) * codes->word_count;
  const Expr *word = expr_read(codes->words[0]->value, codes->words[0]->index, expr_bool(gemm->pool, true));
  const Expr *read = word_at(codes, word, axis_variable(gemm->pool, codes->along, words.of[codes->along]));
  int bytes = type_bytes(read->type);
  Axis axis = runs_along(read->index, side, AXIS_K) ? side : AXIS_K;
  Source source = {.bits = code_bits(codes),
                   .run_bytes = bytes * longest_run(read, axis, words.of[axis], GRANULE_BYTES / bytes),
                   .is_plain = true,
                   .is_strided = axis != AXIS_K,
                   .even_rows = even_rows_of(codes->words[0], side),
                   .is_late = true};
  return with_scales(source, gemm, region);
}

bool is_box(Source source, int64_t rows, int64_t depth) {
  bool has_wide_rows =
      !source.is_late || source_bytes(source, source.is_strided ? rows : depth) > GRANULE_BYTES;
  return source.run_bytes == GRANULE_BYTES && source.even_rows % rows == 0 && has_wide_rows;
}
