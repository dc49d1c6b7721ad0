// Ops that combine many elements into one: matmuls and reductions.
#include "conversion/tosa-to-rock/patterns.h"

#include "scalar/packed.h"

static const Expr *product(const Expr *x, const Expr *y) { return expr_binary(EXPR_MULTIPLY, x, y); }

const Index *begin_reduction(Site *site, int64_t extent) {
  site->kernel.kind = KERNEL_REDUCE;
  site->kernel.extents.of[AXIS_K] = extent;
  return kernel_axis(&site->kernel, AXIS_K);
}

static const Expr *if_live(const Site *site, const Expr *term, const Expr *otherwise) {
  return expr_select(expr_is_live(site->terms, kernel_axis(&site->kernel, AXIS_K)), term, otherwise);
}

static const Expr *count_of_terms(const Site *site, int64_t more) {
  IndexPool *pool = &site->pool->indices;
  const Index *count = are_sized(site->terms) ? size_of(pool, site->terms)
                                              : index_constant(pool, site->kernel.extents.of[AXIS_K]);
  return expr_index(index_plus(count, more), site->pool->i32);
}

// Exporters flatten coordinates by a short sum of integers. Written out, it is an index like any other.
const Expr *along_row(Site *site, Opcode combiner, const Expr *x) {
  enum { MAX_WRITTEN_OUT = 8 };
  int64_t extent = site->kernel.extents.of[AXIS_K];
  if (combiner == EXPR_MAXIMUM || combiner == EXPR_MINIMUM)
    combiner = with_nan_mode(site, combiner, x->type);
  x = if_live(site, x, reduction_identity(site->pool, combiner, x->type));
  bool adds_integers = combiner == EXPR_ADD && !type_is_float(x->type);
  if (extent > (adds_integers ? MAX_WRITTEN_OUT : 1))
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
// would flush denormals. It stays a GEMM only for a caller who says how to tile it. A group of one or two
// channels would leave most of an instruction idle.
static bool pays_as_gemm(const Site *site, ProductShape shape) {
  bool is_tiled = op_attribute(site->op, "perf_config").ptr || op_attribute(site->op, "schedule_version").ptr;
  return is_tiled || (shape.depth > 1 && !shape.has_thin_groups);
}

static bool suits_matrix_instructions(MlirValue operand) {
  return type_bits(type_of(operand)) <= (type_is_float(type_of(operand)) ? 32 : 8);
}

static int64_t group_step(ProductShape shape) {
  return shape.groups_inside_rows ? shape.columns : shape.rows * shape.columns;
}

static int64_t row_step(ProductShape shape) {
  return shape.groups_inside_rows ? shape.groups * shape.columns : shape.columns;
}

ProductAxes begin_gemm(Site *site, ProductShape shape) {
  Kernel *gemm = &site->kernel;
  gemm->kind = KERNEL_GEMM;
  gemm->extents = unit_extents();
  gemm->extents.of[AXIS_G] = shape.groups;
  gemm->extents.of[AXIS_M] = shape.rows;
  gemm->extents.of[AXIS_N] = shape.columns;
  gemm->extents.of[AXIS_K] = shape.depth;
  gemm->origin.perf_config = op_attribute(site->op, "perf_config");
  gemm->origin.schedule_version = op_attribute(site->op, "schedule_version");
  ProductAxes at = {.g = kernel_axis(gemm, AXIS_G),
                    .m = kernel_axis(gemm, AXIS_M),
                    .n = kernel_axis(gemm, AXIS_N),
                    .k = kernel_axis(gemm, AXIS_K)};
  site->write.index =
      index_add_scaled(index_add_scaled(at.n, at.m, row_step(shape)), at.g, group_step(shape));
  return at;
}

ProductAxes begin_product(Site *site, ProductShape shape) {
  bool is_gemm = pays_as_gemm(site, shape) && suits_matrix_instructions(op_operand(site->op, 0)) &&
                 suits_matrix_instructions(op_operand(site->op, 1));
  if (is_gemm)
    return begin_gemm(site, shape);
  site->kernel.extents.of[AXIS_M] = shape.groups * shape.rows * shape.columns;
  const Index *place = kernel_axis(&site->kernel, AXIS_M);
  site->write.index = place;
  return (ProductAxes){.g = index_digit(place, group_step(shape), shape.groups),
                       .m = index_digit(place, row_step(shape), shape.rows),
                       .n = index_mod(place, shape.columns),
                       .k = begin_reduction(site, shape.depth)};
}

// The instructions take signed bytes. Unsigned ones have 128 taken off, and so has their zero point.
static const Expr *as_signed_byte(const Site *site, int operand, const Expr *x) {
  bool is_unsigned = holds_unsigned(op_operand(site->op, operand));
  if (is_packed(x->type) && !type_is_float(x->type))
    return expr_cast(is_unsigned ? EXPR_CONVERT_UNSIGNED : EXPR_CONVERT, x,
                     integer_type(site->pool->context, 8));
  return is_unsigned ? expr_with(EXPR_XOR, x, INT8_MIN) : x;
}

// The sum of (a - za)(b - zb), from the plain sums. The operands stay i8, and padding K with zeros adds
// nothing.
static const Expr *minus_zero_points(Site *site, const Expr *sum, int first) {
  ExprPool *pool = site->pool;
  const Expr *a_zero = expr_convert(as_signed_byte(site, 0, scalar_operand(site, first)), pool->i32),
             *b_zero = expr_convert(as_signed_byte(site, 1, scalar_operand(site, first + 1)), pool->i32);
  const Expr *b_sum = expr_argument(pool, ARGUMENT_B_SUM, pool->i32),
             *a_sum = expr_argument(pool, ARGUMENT_A_SUM, pool->i32);
  const Expr *centred_b_sum = expr_binary(EXPR_SUBTRACT, b_sum, product(b_zero, count_of_terms(site, 0)));
  if (!expr_is(b_zero, 0))
    sum = expr_binary(EXPR_SUBTRACT, sum, product(a_sum, b_zero));
  return expr_is(a_zero, 0) ? sum : expr_binary(EXPR_SUBTRACT, sum, product(centred_b_sum, a_zero));
}

static MlirType sum_type(const Site *site) {
  MlirType result = element_type(type_of(site->write.buffer));
  if (type_bits(result) > 32)
    return result;
  return type_is_float(result) ? site->pool->f32 : site->pool->i32;
}

const Expr *centred(Site *site, int operand, const Expr *element, int zero_point) {
  MlirType type = sum_type(site);
  const Expr *x = operand_as(site, operand, element, type);
  if (type_is_float(type)) // TOSA allows floats no zero point but 0
    return x;
  return expr_binary(EXPR_SUBTRACT, x, operand_as(site, operand, scalar_operand(site, zero_point), type));
}

const Expr *finish_product(Site *site, const Expr *a, const Expr *b, int first_zero_point) {
  Kernel *gemm = &site->kernel;
  if (gemm->kind != KERNEL_GEMM) {
    a = centred(site, 0, a, first_zero_point);
    return along_row(site, EXPR_ADD, product(a, centred(site, 1, b, first_zero_point + 1)));
  }
  gemm->regions[REGION_A] = if_live(site, as_signed_byte(site, 0, a), expr_like(a, 0));
  gemm->regions[REGION_B] = if_live(site, as_signed_byte(site, 1, b), expr_like(b, 0));
  const Expr *sum = expr_argument(site->pool, ARGUMENT_PRODUCT, product_type(gemm));
  return type_is_float(sum->type) ? sum : minus_zero_points(site, sum, first_zero_point);
}

static const Expr *matmul(Site *site) {
  const int64_t *size = site->shape.extents;
  int64_t depth = mlirShapedTypeGetDimSize(type_of(op_operand(site->op, 0)), 2);
  ProductAxes at = begin_product(
      site, (ProductShape){.groups = size[0], .rows = size[1], .columns = size[2], .depth = depth});
  site->terms = operand_spans(site, 0, 2);
  const Expr *a = operand_at(site, 0, (const Index *[]){at.g, at.m, at.k});
  return finish_product(site, a, operand_at(site, 1, (const Index *[]){at.g, at.k, at.n}), 2);
}

// Makes the site a reduction along the op's axis, and returns the input's element at (m, k).
static const Expr *reduced_element(Site *site) {
  Shape source = shape_of(site->pool->arena, op_operand(site->op, 0));
  int64_t axis = op_integer(site->op, "axis"), extent = axis < source.rank ? source.extents[axis] : 1,
          inner = 1;
  for (int64_t i = axis + 1; i < source.rank; i++)
    inner *= source.extents[i];
  site->terms = axis < source.rank ? operand_spans(site, 0, (int)axis) : (Spans){};
  return operand_value(
      site, 0,
      operand_at_flat(site, 0, with_digit(site->write.index, inner, begin_reduction(site, extent), extent)));
}

static const Expr *reduce(Site *site) { return along_row(site, site->opcode, reduced_element(site)); }

// The first position that holds the maximum, or a NaN if the maximum is one.
static const Expr *argmax(Site *site) {
  const Expr *x = reduced_element(site), *maximum = along_row(site, EXPR_MAXIMUM, x);
  const Expr *found = expr_is_maximum(x, maximum);
  const Expr *position = expr_index(kernel_axis(&site->kernel, AXIS_K), site->pool->i32);
  return along_row(site, EXPR_MINIMUM, expr_select(found, position, count_of_terms(site, -1)));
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
