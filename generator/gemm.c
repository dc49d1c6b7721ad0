// C[g] = A[g] B[g], where any of the three may be stored transposed.
#include "generator/operations.h"

static Tensor matrix(Graph *g, const char *name, const char *element, Dims shape, bool transposed) {
  if (!transposed)
    return graph_argument(g, name, shape, element, nullptr);
  Dims stored = SHAPE(shape.at[0], shape.at[2], shape.at[1]);
  return tosa_swap(g, graph_argument(g, name, stored, element, nullptr), 1, 2);
}

bool write_gemm(Graph *g, const Common *common, const GemmProblem *p, Error *error) {
  if (!p->m || !p->n || !p->k)
    return fail(error, "a GEMM needs -m, -n and -k");
  Tensor a = matrix(g, "a", common->a, SHAPE(common->batch, p->m, p->k), p->transpose_a);
  Tensor b = matrix(g, "b", common->b, SHAPE(common->batch, p->k, p->n), p->transpose_b);
  Tensor c = tosa_cast(g, tosa_matmul(g, a, b, common->tuning), common->result);
  graph_result(g, p->transpose_c ? tosa_swap(g, c, 1, 2) : c, nullptr);
  return true;
}
