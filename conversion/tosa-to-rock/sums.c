// Ops that combine many elements into one: matmuls and reductions.
#include "conversion/tosa-to-rock/patterns.h"

static const Expr *product(const Expr *x, const Expr *y) { return expr_binary(EXPR_MULTIPLY, x, y); }

// The sum of (a - za)(b - zb), from the plain sums. The operands stay i8, and padding K with zeros adds
// nothing.
static const Expr *minus_zero_points(Site *site, const Expr *sum) {
  ExprPool *pool = site->pool;
  const Expr *a_zero = expr_convert(scalar_operand(site, 2), pool->i32),
             *b_zero = expr_convert(scalar_operand(site, 3), pool->i32);
  const Expr *b_sum = expr_argument(pool, ARGUMENT_B_SUM, pool->i32),
             *a_sum = expr_argument(pool, ARGUMENT_A_SUM, pool->i32);
  const Expr *centred_b_sum = expr_binary(
      EXPR_SUBTRACT, b_sum, expr_with(EXPR_MULTIPLY, b_zero, (double)site->kernel.extents.of[AXIS_K]));
  if (!expr_is(b_zero, 0))
    sum = expr_binary(EXPR_SUBTRACT, sum, product(a_sum, b_zero));
  return expr_is(a_zero, 0) ? sum : expr_binary(EXPR_SUBTRACT, sum, product(centred_b_sum, a_zero));
}

// No chip has a matrix instruction for wider integers, so those are plain sums of products.
static const Expr *wide_matmul(Site *site, int64_t depth) {
  site->kernel.kind = KERNEL_REDUCE;
  site->kernel.extents.of[AXIS_K] = depth;
  const Index *k = kernel_axis(&site->kernel, AXIS_K);
  MlirType type = element_type(type_of(site->write.buffer));
  const Expr *a = operand_at(site, 0, (const Index *[]){site->at[0], site->at[1], k});
  const Expr *b = operand_at(site, 1, (const Index *[]){site->at[0], k, site->at[2]});
  return expr_reduction(EXPR_ADD, product(expr_convert(a, type), expr_convert(b, type)));
}

static const Expr *matmul(Site *site) {
  Kernel *gemm = &site->kernel;
  MlirType a_type = type_of(op_operand(site->op, 0));
  int64_t depth = mlirShapedTypeGetDimSize(a_type, 2);
  if (!type_is_float(a_type) && type_bits(a_type) != 8)
    return wide_matmul(site, depth);
  gemm->kind = KERNEL_GEMM;
  gemm->extents.of[AXIS_G] = site->shape.extents[0];
  gemm->extents.of[AXIS_M] = site->shape.extents[1];
  gemm->extents.of[AXIS_N] = site->shape.extents[2];
  gemm->extents.of[AXIS_K] = depth;
  gemm->origin.perf_config = op_attribute(site->op, "perf_config");
  gemm->origin.schedule_version = op_attribute(site->op, "schedule_version");
  const Index *g = kernel_axis(gemm, AXIS_G), *m = kernel_axis(gemm, AXIS_M), *n = kernel_axis(gemm, AXIS_N),
              *k = kernel_axis(gemm, AXIS_K);
  gemm->parts[PART_A] = operand_at(site, 0, (const Index *[]){g, m, k});
  gemm->parts[PART_B] = operand_at(site, 1, (const Index *[]){g, k, n});
  site->write.index = flat_index(&site->pool->indices, site->shape, (const Index *[]){g, m, n});
  const Expr *sum = expr_argument(site->pool, ARGUMENT_PRODUCT, product_type(gemm));
  return type_is_float(a_type) ? sum : minus_zero_points(site, sum);
}

// Makes the site a reduction along the op's axis, and returns the input's element at (m, k).
static const Expr *reduced_element(Site *site) {
  Shape source = shape_of(site->pool->arena, op_operand(site->op, 0));
  int64_t axis = op_integer(site->op, "axis"), extent = axis < source.rank ? source.extents[axis] : 1,
          inner = 1;
  for (int64_t i = axis + 1; i < source.rank; i++)
    inner *= source.extents[i];
  site->kernel.kind = extent > 1 ? KERNEL_REDUCE : KERNEL_MAP;
  site->kernel.extents.of[AXIS_K] = extent;
  const Index *m = site->write.index,
              *row = index_add_scaled(kernel_axis(&site->kernel, AXIS_K), index_div(m, inner), extent);
  return in_f32_if_narrow(operand_at_flat(site, 0, index_add_scaled(index_mod(m, inner), row, inner)));
}

static const Expr *along_row(Site *site, Opcode combiner, const Expr *x) {
  if (combiner == EXPR_MAXIMUM || combiner == EXPR_MINIMUM)
    combiner = with_nan_mode(site, combiner, x->type);
  return site->kernel.kind == KERNEL_MAP ? x : expr_reduction(combiner, x);
}

static const Expr *reduce(Site *site) { return along_row(site, site->opcode, reduced_element(site)); }

// The first position that holds the maximum, or a NaN if the maximum is one.
static const Expr *argmax(Site *site) {
  const Expr *x = reduced_element(site), *maximum = along_row(site, EXPR_MAXIMUM, x);
  const Expr *found = expr_binary(EXPR_EQUAL, x, maximum);
  if (type_is_float(x->type))
    found = expr_select(expr_binary(EXPR_EQUAL, maximum, maximum), found,
                        expr_not(expr_binary(EXPR_EQUAL, x, x)));
  const Expr *position = expr_index(kernel_axis(&site->kernel, AXIS_K), site->pool->i32);
  return along_row(
      site, EXPR_MINIMUM,
      expr_select(found, position, expr_like(position, (double)site->kernel.extents.of[AXIS_K] - 1)));
}

const Pattern summing_patterns[] = {
    {"tosa.matmul", .element = matmul},
    {"tosa.argmax", .element = argmax},
    {"tosa.reduce_all", reduce, EXPR_AND},
    {"tosa.reduce_any", reduce, EXPR_OR},
    {"tosa.reduce_max", reduce, EXPR_MAXIMUM},
    {"tosa.reduce_min", reduce, EXPR_MINIMUM},
    {"tosa.reduce_product", reduce, EXPR_MULTIPLY},
    {"tosa.reduce_sum", reduce, EXPR_ADD},
    {},
};
