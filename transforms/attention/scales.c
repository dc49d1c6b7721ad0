// Constant factors of an attention's scores.
#include "transforms/attention/attention.h"

void hoist_scales(Kernel *attention) {
  ExprPool *pool = attention->pool;
  for (RegionName region = REGION_A; region <= REGION_B && type_is_float(attention->regions[region]->type);
       region++) {
    const Expr *operand = attention->regions[region];
    double scale = 1;
    const Expr *plain =
        expr_convert(without_factors(expr_convert(operand, pool->f32), &scale), operand->type);
    if (plain->opcode != EXPR_READ ||
        !may_follow_product(scale)) // the factor may be what keeps a wider value in range
      continue;
    const Expr *product = expr_argument(pool, ARGUMENT_PRODUCT, pool->f32);
    attention->regions[region] = plain;
    attention->regions[REGION_SCORE] =
        rewrite_expr(&(Rewrite){.arguments = {[ARGUMENT_PRODUCT] = expr_with(EXPR_MULTIPLY, product, scale)}},
                     attention->regions[REGION_SCORE]);
  }
}

double plain_score_scale(const Kernel *attention) {
  double scale = 1;
  const Expr *product = expr_convert(
      expr_argument(attention->pool, ARGUMENT_PRODUCT, product_type(attention)), attention->pool->f32);
  return without_factors(attention->regions[REGION_SCORE], &scale) == product && scale > 0 ? scale : 0;
}
