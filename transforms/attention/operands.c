// Rewrites that let an attention load less, or load more simply.
#include "transforms/attention/attention.h"

#include <math.h>

// Past this many queries a head fills its own tiles, and the cache serves the sharing.
enum { MAX_GROUPED_QUERIES = 128 };

// Strips constant factors from x, and multiplies `scale` by them.
static const Expr *without_factors(const Expr *x, double *scale) {
  if (x->opcode != EXPR_MULTIPLY || x->operands[1]->opcode != EXPR_CONSTANT ||
      !isfinite(x->operands[1]->real))
    return x;
  *scale *= x->operands[1]->real;
  return without_factors(x->operands[0], scale);
}

void hoist_scales(Kernel *attention) {
  ExprPool *pool = attention->pool;
  for (Part part = PART_A; part <= PART_B && type_is_float(attention->parts[part]->type); part++) {
    const Expr *operand = attention->parts[part];
    double scale = 1;
    const Expr *plain =
        expr_convert(without_factors(expr_convert(operand, pool->f32), &scale), operand->type);
    if (plain->opcode != EXPR_READ) // the factor may be what keeps a wider value in range
      continue;
    const Expr *product = expr_argument(pool, ARGUMENT_PRODUCT, pool->f32);
    attention->parts[part] = plain;
    attention->parts[PART_SCORE] = rewrite_expr(
        &(Rewrite){.arguments = {expr_with(EXPR_MULTIPLY, product, scale)}}, attention->parts[PART_SCORE]);
  }
}

double plain_score_scale(const Kernel *attention) {
  double scale = 1;
  const Expr *product = expr_convert(
      expr_argument(attention->pool, ARGUMENT_PRODUCT, product_type(attention)), attention->pool->f32);
  return without_factors(attention->parts[PART_SCORE], &scale) == product && scale > 0 ? scale : 0;
}

bool try_batch_digits(Kernel *attention, bool (*rewrite)(Kernel *, int64_t, int64_t)) {
  int64_t batches = attention->extents.of[AXIS_G];
  for (int64_t extent = batches; extent > 1; extent--)
    for (int64_t weight = 1; batches % extent == 0 && weight * extent <= batches; weight++)
      if (batches / extent % weight == 0 && rewrite(attention, weight, extent))
        return true;
  return false;
}

// The heads go below the query, so that a band still rises with m.
static bool move_into_rows(Kernel *attention, int64_t weight, int64_t heads) {
  Kernel grouped = *attention;
  grouped.extents.of[AXIS_G] /= heads;
  grouped.extents.of[AXIS_M] *= heads;
  const Index *m = kernel_axis(&grouped, AXIS_M);
  Rewrite regroup = {
      .variables = {with_digit(kernel_axis(&grouped, AXIS_G), weight, index_mod(m, heads), heads),
                    index_div(m, heads)}};
  if ((rewrite_expr(&regroup, grouped.parts[PART_B])->uses |
       rewrite_expr(&regroup, grouped.parts[PART_V])->uses) &
      USES(AXIS_M))
    return false;
  *attention = kernel_rewritten(&grouped, &regroup);
  kernel_note(attention, "%ld query heads share each pass over K and V", (long)heads);
  return true;
}

void group_heads(Kernel *attention) {
  if (attention->extents.of[AXIS_M] < MAX_GROUPED_QUERIES)
    try_batch_digits(attention, move_into_rows);
}
