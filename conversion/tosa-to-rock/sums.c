// Ops that combine many elements into one: matmuls and reductions.
#include "conversion/tosa-to-rock/patterns.h"

static const Expr *product(const Expr *x, const Expr *y) { return expr_binary(EXPR_MULTIPLY, x, y); }

// The sum of (a - za)(b - zb), from the plain sums. The operands stay i8, and padding K with zeros adds
// nothing.
static const Expr *minus_zero_points(Site *site, const Expr *sum, int first) {
  ExprPool *pool = site->pool;
  const Expr *a_zero = expr_convert(scalar_operand(site, first), pool->i32),
             *b_zero = expr_convert(scalar_operand(site, first + 1), pool->i32);
  const Expr *b_sum = expr_argument(pool, ARGUMENT_B_SUM, pool->i32),
             *a_sum = expr_argument(pool, ARGUMENT_A_SUM, pool->i32);
  const Expr *centred_b_sum = expr_binary(
      EXPR_SUBTRACT, b_sum, expr_with(EXPR_MULTIPLY, b_zero, (double)site->kernel.extents.of[AXIS_K]));
  if (!expr_is(b_zero, 0))
    sum = expr_binary(EXPR_SUBTRACT, sum, product(a_sum, b_zero));
  return expr_is(a_zero, 0) ? sum : expr_binary(EXPR_SUBTRACT, sum, product(centred_b_sum, a_zero));
}

Kernel *begin_gemm(Site *site, int64_t batches, int64_t rows, int64_t columns, int64_t depth) {
  Kernel *gemm = &site->kernel;
  gemm->kind = KERNEL_GEMM;
  gemm->extents = (Extents){{batches, rows, columns, depth, 1, 1}};
  gemm->origin.perf_config = op_attribute(site->op, "perf_config");
  gemm->origin.schedule_version = op_attribute(site->op, "schedule_version");
  site->write.index =
      index_add_scaled(kernel_axis(gemm, AXIS_N),
                       index_add_scaled(kernel_axis(gemm, AXIS_M), kernel_axis(gemm, AXIS_G), rows), columns);
  return gemm;
}

const Expr *finish_gemm(Site *site, int first_zero_point) {
  const Expr *sum = expr_argument(site->pool, ARGUMENT_PRODUCT, product_type(&site->kernel));
  return type_is_float(sum->type) ? sum : minus_zero_points(site, sum, first_zero_point);
}

const Index *begin_reduction(Site *site, int64_t extent) {
  site->kernel.kind = KERNEL_REDUCE;
  site->kernel.extents.of[AXIS_K] = extent;
  return kernel_axis(&site->kernel, AXIS_K);
}

// Exporters flatten coordinates by a short sum of integers. Written out, it is an index like any other.
const Expr *along_row(Site *site, Opcode combiner, const Expr *x) {
  enum { MAX_WRITTEN_OUT = 8 };
  int64_t extent = site->kernel.extents.of[AXIS_K];
  if (combiner == EXPR_MAXIMUM || combiner == EXPR_MINIMUM)
    combiner = with_nan_mode(site, combiner, x->type);
  if (extent > (combiner == EXPR_ADD && !type_is_float(x->type) ? MAX_WRITTEN_OUT : 1))
    return expr_reduction(combiner, x);
  const Expr *total = nullptr;
  for (int64_t k = 0; k < extent; k++) {
    const Expr *term = expr_substitute(x, AXIS_K, index_constant(&site->pool->indices, k));
    total = total ? expr_binary(combiner, total, term) : term;
  }
  site->kernel.kind = KERNEL_MAP;
  site->kernel.extents.of[AXIS_K] = 1;
  return total;
}

// An outer product has nothing to sum. As a map it fuses into its readers, and is exact where an instruction
// would flush denormals. It stays a GEMM only for a caller who says how to tile it.
static bool is_best_as_map(const Site *site, int64_t depth) {
  return depth == 1 && !op_attribute(site->op, "perf_config").ptr &&
         !op_attribute(site->op, "schedule_version").ptr;
}

// There is no matrix instruction for f64 or for wider integers, so those are plain sums of products.
static const Expr *plain_matmul(Site *site, int64_t depth) {
  const Index *k = begin_reduction(site, depth);
  MlirType type = element_type(type_of(site->write.buffer));
  const Expr *a = operand_value(site, 0, operand_at(site, 0, (const Index *[]){site->at[0], site->at[1], k}));
  const Expr *b = operand_value(site, 1, operand_at(site, 1, (const Index *[]){site->at[0], k, site->at[2]}));
  a = expr_binary(EXPR_SUBTRACT, expr_convert(a, type),
                  expr_convert(operand_value(site, 2, scalar_operand(site, 2)), type));
  b = expr_binary(EXPR_SUBTRACT, expr_convert(b, type),
                  expr_convert(operand_value(site, 3, scalar_operand(site, 3)), type));
  return along_row(site, EXPR_ADD, product(a, b));
}

static const Expr *matmul(Site *site) {
  MlirType a_type = type_of(op_operand(site->op, 0));
  int64_t depth = mlirShapedTypeGetDimSize(a_type, 2);
  if (is_best_as_map(site, depth) || type_bits(a_type) > (type_is_float(a_type) ? 32 : 8) ||
      holds_unsigned(op_operand(site->op, 0)) || holds_unsigned(op_operand(site->op, 1)))
    return plain_matmul(site, depth);
  Kernel *gemm =
      begin_gemm(site, site->shape.extents[0], site->shape.extents[1], site->shape.extents[2], depth);
  const Index *g = kernel_axis(gemm, AXIS_G), *k = kernel_axis(gemm, AXIS_K);
  gemm->parts[PART_A] = operand_at(site, 0, (const Index *[]){g, kernel_axis(gemm, AXIS_M), k});
  gemm->parts[PART_B] = operand_at(site, 1, (const Index *[]){g, k, kernel_axis(gemm, AXIS_N)});
  return finish_gemm(site, 2);
}

// Makes the site a reduction along the op's axis, and returns the input's element at (m, k).
static const Expr *reduced_element(Site *site) {
  Shape source = shape_of(site->pool->arena, op_operand(site->op, 0));
  int64_t axis = op_integer(site->op, "axis"), extent = axis < source.rank ? source.extents[axis] : 1,
          inner = 1;
  for (int64_t i = axis + 1; i < source.rank; i++)
    inner *= source.extents[i];
  return operand_value(
      site, 0,
      operand_at_flat(site, 0, with_digit(site->write.index, inner, begin_reduction(site, extent), extent)));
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
