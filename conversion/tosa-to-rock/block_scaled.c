// TOSA's block-scaled ops, as what they mean: each 32 elements along the last axis share a power of two. The
// matrix instructions that take such scales are found later, as they are for any other spelling.
#include "conversion/tosa-to-rock/patterns.h"

#include "scalar/constants.h"
#include "scalar/small_floats.h"

#include <math.h>

// Of the operand's elements, whose scales are the next operand.
static const Expr *scaled_at(Site *site, int operand, Coordinates at, int rank) {
  const Expr *element = operand_as(site, operand, operand_at(site, operand, at), site->pool->f32);
  Coordinates block = arena_copy(site->pool->arena, at, rank * sizeof *at);
  block[rank - 1] = index_div(at[rank - 1], EXPONENT_BLOCK);
  return expr_binary(EXPR_MULTIPLY, element, power_of_exponent(operand_at(site, operand + 1, block)));
}

static const Expr *cast_from_blocks(Site *site) { return scaled_at(site, 0, site->at, site->shape.rank); }

static const Expr *matmul(Site *site) {
  const int64_t *size = site->shape.extents;
  int64_t depth = mlirShapedTypeGetDimSize(type_of(op_operand(site->op, 0)), 2);
  ProductAxes at = begin_product(
      site, (ProductShape){.groups = size[0], .rows = size[1], .columns = size[2], .depth = depth});
  site->kernel.regions[REGION_A] = scaled_at(site, 0, (const Index *[]){at.g, at.m, at.k}, 3);
  site->kernel.regions[REGION_B] = scaled_at(site, 2, (const Index *[]){at.g, at.n, at.k}, 3);
  return expr_argument(site->pool, ARGUMENT_PRODUCT, site->pool->f32);
}

// A block's largest element lands in the format's top binade.
static const Expr *exponent_of_block(Site *site, double largest) {
  const Index *position =
      index_add_scaled(begin_reduction(site, EXPONENT_BLOCK), site->write.index, EXPONENT_BLOCK);
  const Expr *element = operand_as(site, 0, operand_at_flat(site, 0, position), site->pool->f32);
  const Expr *top = exponent_field(along_row(site, EXPR_MAXIMUM, expr_unary(EXPR_ABS, element)));
  const Expr *lowered = expr_with(EXPR_MAXIMUM, expr_with(EXPR_SUBTRACT, top, ilogb(largest)), 0);
  return expr_select(expr_with(EXPR_EQUAL, top, EXPONENT_OF_NAN), top, lowered);
}

static const Expr *cast_to_blocks(Site *site) {
  ElementType format;
  element_type_of(type_of(site->write.buffer), &format);
  double largest = element_largest(format);
  Site scales = site_for_result(site->op, 1, site->pool, site->shapes);
  site->second_result = build_site(&scales, exponent_of_block(&scales, largest));

  const Expr *exponent = expr_read(site->second_result, index_div(site->write.index, EXPONENT_BLOCK),
                                   expr_bool(site->pool, true));
  const Expr *opposite = expr_binary(EXPR_SUBTRACT, expr_like(exponent, 2 * EXPONENT_OF_ONE), exponent);
  const Expr *element = operand_as(site, 0, operand_at(site, 0, site->at), site->pool->f32);
  element = expr_binary(EXPR_MULTIPLY, element, power_of_exponent(opposite));
  return expr_with(EXPR_MINIMUM, expr_with(EXPR_MAXIMUM, element, -largest), largest);
}

const Pattern block_scaled_patterns[] = {
    {"tosa.cast_from_block_scaled", .element = cast_from_blocks},
    {"tosa.cast_to_block_scaled", .element = cast_to_blocks},
    {"tosa.matmul_t_block_scaled", .element = matmul},
    {},
};
