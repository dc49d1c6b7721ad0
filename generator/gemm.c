// C[g] = A[g] B[g], where any of the three may be stored transposed, and A and B may have scales along K. And
// a second product after that one, or after a convolution.
#include "generator/operations.h"

#include <inttypes.h>
#include <string.h>

enum { MX_BLOCK = 32 };
static const char mx_scale[] = "f8E8M0FNU";

typedef struct {
  const ElementInfo *type;
  Tensor elements, scales; // in rows along K; there may be no scales
} Operand;

static Tensor matrix(Graph *g, const char *name, const char *element, Dims shape, bool transposed) {
  if (!transposed)
    return graph_argument(g, name, shape, element, nullptr);
  Dims stored = SHAPE(shape.at[0], shape.at[2], shape.at[1]);
  return tosa_swap(g, graph_argument(g, name, stored, element, nullptr), 1, 2);
}

static bool is_narrow(const ElementInfo *type) { return type->bits <= 8; }

// Whether TOSA's block-scaled ops take it.
static bool is_mx(Operand x) {
  bool is_ocp_float = x.type->kind == NUMBER_FLOAT && x.type->specials != SPECIALS_NAN_AT_NEGATIVE_ZERO;
  return x.scales.name && is_ocp_float && !strcmp(x.scales.element, mx_scale) &&
         x.elements.shape.at[2] == MX_BLOCK * x.scales.shape.at[2];
}

static Tensor widened(Graph *g, Operand x, const char *element) {
  if (!x.scales.name)
    return tosa_cast(g, x.elements, element);
  if (is_mx(x))
    return tosa_cast_from_blocks(g, x.elements, x.scales, element);
  const int64_t *at = x.scales.shape.at;
  Tensor blocks = tosa_reshape(g, x.elements, SHAPE(at[0], at[1], at[2], x.elements.shape.at[2] / at[2]));
  Tensor scales = tosa_reshape(g, x.scales, SHAPE(at[0], at[1], at[2], 1));
  blocks = tosa_cast(g, blocks, "f32");
  blocks = tosa_binary(g, "mul", blocks, tosa_cast(g, scales, "f32"));
  return tosa_cast(g, tosa_reshape(g, blocks, x.elements.shape), element);
}

// The type in which a plain matmul takes both operands.
static const char *product_type(const Common *common, bool is_scaled) {
  if (!is_narrow(common->a))
    return common->a->name;
  if (is_scaled)
    return "f32";
  return common->a->kind == NUMBER_FLOAT ? "f16" : "i8";
}

static Tensor plain_product(Graph *g, const Common *common, const GemmProblem *p) {
  Tensor a = matrix(g, "a", common->a->name, SHAPE(common->batch, p->m, p->k), p->transpose_a);
  Tensor b = matrix(g, "b", common->b->name, SHAPE(common->batch, p->k, p->n), p->transpose_b);
  if (common->a->bits < 8 || common->b->bits < 8) {
    a = tosa_cast(g, a, product_type(common, false));
    b = tosa_cast(g, b, a.element);
  }
  return tosa_matmul(g, a, b, common->tuning);
}

static Tensor scaled_product(Graph *g, const Common *common, const GemmProblem *p) {
  int64_t batch = common->batch, blocks = p->k / p->block;
  Operand a = {.type = common->a}, b = {.type = common->b};
  a.elements = matrix(g, "a", a.type->name, SHAPE(batch, p->m, p->k), p->transpose_a);
  b.elements = matrix(g, "b", b.type->name, SHAPE(batch, p->n, p->k), !p->transpose_b);
  if (is_narrow(a.type))
    a.scales = matrix(g, "scale_a", p->scale_a_type, SHAPE(batch, p->m, blocks), p->transpose_scale_a);
  b.scales = matrix(g, "scale_b", p->scale_b_type, SHAPE(batch, p->n, blocks), !p->transpose_scale_b);
  if (a.type == b.type && is_mx(a) && is_mx(b))
    return tosa_block_matmul(g, a.elements, a.scales, b.elements, b.scales, common->tuning);
  Tensor left = widened(g, a, product_type(common, true));
  return tosa_matmul(g, left, tosa_swap(g, widened(g, b, left.element), 1, 2), common->tuning);
}

static bool check_scale_type(const char *flag, const char *type, Error *error) {
  const char *const known[] = {mx_scale, "f32", "f16", "bf16"};
  for (int i = 0; i < COUNT(known); i++)
    if (!strcmp(type, known[i]))
      return true;
  return fail(error, "%s is '%s', but takes f8E8M0FNU, f32, f16 or bf16", flag, type);
}

static bool check_scales(const Common *common, const GemmProblem *p, Error *error) {
  if (!is_narrow(common->b))
    return fail(error, "-scaledGemm needs a -t of 8 bits or fewer");
  if (p->k % p->block)
    return fail(error, "-k is %" PRId64 ", but must be a multiple of -quantBlockSize, which is %" PRId64,
                p->k, p->block);
  return check_scale_type("-scale_a_dtype", p->scale_a_type, error) &&
         check_scale_type("-scale_b_dtype", p->scale_b_type, error);
}

bool write_gemm(Graph *g, const Common *common, const GemmProblem *p, Error *error) {
  if (!p->m || !p->n || !p->k)
    return fail(error, "a GEMM needs -m, -n and -k");
  if (p->is_scaled && !check_scales(common, p, error))
    return false;
  Tensor product = p->is_scaled ? scaled_product(g, common, p) : plain_product(g, common, p);
  Tensor c = tosa_cast(g, product, common->result);
  graph_result(g, p->transpose_c ? tosa_swap(g, c, 1, 2) : c, nullptr);
  return true;
}

bool write_pair(Graph *g, const Common *common, const Problem *problem, Error *error) {
  const GemmProblem *p = &problem->gemm;
  if (common->a != common->b || is_narrow(common->a) || p->is_scaled)
    return fail(error, "a pair of products takes -t f32, f16 or bf16, and no scales");
  if (!p->o)
    return fail(error, "a pair of products needs -gemmO");
  Tensor first;
  if (problem->operation == OPERATION_GEMM_GEMM) {
    if (!p->m || !p->n || !p->k)
      return fail(error, "a GEMM needs -m, -n and -k");
    first = plain_product(g, common, p);
  } else if (!convolution_as_rows(g, common, &problem->convolution, &first, error)) {
    return false;
  }
  Tensor c =
      matrix(g, "c", common->a->name, SHAPE(first.shape.at[0], first.shape.at[2], p->o), p->transpose_c);
  Tensor o = tosa_cast(g, tosa_matmul(g, tosa_cast(g, first, c.element), c, nullptr), common->result);
  graph_result(g, problem->attention.transpose_o ? tosa_swap(g, o, 1, 2) : o, nullptr);
  return true;
}
