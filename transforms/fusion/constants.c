// Computes at compile time what depends only on constants, at the point where the rest of the graph takes it.
//
// Three things are better left as they are: arithmetic on indices, which masks are read from; a simple view
// or a widened float, which costs a kernel nothing; and a large tensor that grows, such as dequantised
// weights.
#include "transforms/fusion/fusion.h"

#include "scalar/constants.h"
#include "scalar/packed.h"

#include <string.h>

enum { MAX_GROWN_BYTES = 1 << 22, MAX_SUMMED_TERMS = 1 << 26, MAX_VIEW_DIGITS = 2 };

typedef struct {
  Graph *graph;
  Table known;    // by tensor, its kernel, if that reads only constants; such a kernel has its inputs inlined
  Table views;    // by tensor, its kernel as it was, if that only reads
  Table computed; // by tensor, the constant that replaces it
} Folding;

// Every element of the kernel's one result, by the result's own position. Null if the kernel is not that
// simple.
static const Expr *element_of(const Kernel *kernel) {
  const Write *write = kernel->writes.at;
  const int64_t *size = kernel->extents.of;
  bool writes_all = size[AXIS_G] * size[AXIS_M] * size[AXIS_N] == element_count(type_of(write->result));
  if (kernel->writes.count != 1 || is_update(write) || !writes_all ||
      (size[AXIS_K] > 1 && element_count(type_of(write->result)) * size[AXIS_K] > MAX_SUMMED_TERMS))
    return nullptr;
  if (orders_rows(kernel) || (has_products(kernel) && !is_plain_gemm(kernel)))
    return nullptr;
  if (kernel->kind != KERNEL_GEMM)
    return write->index == kernel_axis(kernel, AXIS_M) && expr_is_true(write->guard) ? write->value : nullptr;
  const Index *position = axis_variable(kernel->pool, AXIS_M, element_count(type_of(write->result)));
  Rewrite flat = at_output_position(kernel, position);
  const Expr *a = expr_convert(rewrite_expr(&flat, kernel->regions[REGION_A]), product_type(kernel));
  const Expr *b = expr_convert(rewrite_expr(&flat, kernel->regions[REGION_B]), product_type(kernel));
  const Expr *terms[] = {
      [ARGUMENT_PRODUCT] = expr_binary(EXPR_MULTIPLY, a, b), [ARGUMENT_A_SUM] = a, [ARGUMENT_B_SUM] = b};
  for (int i = 0; i < COUNT(terms); i++)
    flat.arguments[i] = expr_reduction(EXPR_ADD, terms[i]);
  return rewrite_index(&flat, write->index) == position ? rewrite_expr(&flat, write->value) : nullptr;
}

static MlirValue compute_tensor(Folding *folding, const Kernel *kernel) {
  MlirValue tensor = kernel->writes.at[0].result, constant = {table_get(&folding->computed, tensor.ptr)};
  if (constant.ptr)
    return constant;
  MlirType type = type_of(tensor);
  ElementType element;
  element_type_of(type, &element);
  size_t count = (size_t)element_count(type),
         bytes = element == ELEMENT_I1 ? sizeof(int) : (size_t)type_bytes(type);
  Arena scratch = {};
  char *data = arena_alloc(&scratch, count * bytes);
  Evaluator *evaluator = evaluator_create(element_of(kernel), kernel->extents.of[AXIS_K]);
  bool real = type_is_float(type);
  for (int64_t at[VARIABLE_COUNT] = {}; (size_t)at[AXIS_M] < count; at[AXIS_M]++) {
    Number value = evaluate(evaluator, at);
    uint64_t bits = real ? element_from_double(element, value.real) : (uint64_t)value.integer;
    bits &= UINT64_MAX >> (is_packed(type) ? 64 - type_bits(type) : 0);
    memcpy(data + ((size_t)at[AXIS_M] * bytes), &bits, bytes);
  }
  MlirAttribute values = element == ELEMENT_I1
                             ? mlirDenseElementsAttrBoolGet(type, (intptr_t)count, (int *)data)
                             : mlirDenseElementsAttrRawBufferGet(type, count * bytes, data);
  arena_free(&scratch);
  constant = graph_constant(folding->graph, values);
  table_put(&folding->computed, tensor.ptr, constant.ptr);
  return constant;
}

static bool is_transcendental(Opcode opcode) { return opcode >= EXPR_RSQRT && opcode <= EXPR_COS; }

static bool is_worth_computing(const Kernel *map) {
  const Expr *element = map->writes.at[0].value;
  if (element->opcode == EXPR_READ)
    return element->index->count > MAX_VIEW_DIGITS && is_permutation(element, map->extents.of[AXIS_M]);
  if (element->opcode == EXPR_CONVERT && element->operands[0]->opcode == EXPR_READ &&
      type_is_float(element->operands[0]->type) &&
      type_bits(element->type) > type_bits(element->operands[0]->type))
    return false;
  Nodes all = {};
  nodes_add(&all, element);
  int64_t read_bytes = 0, bytes = map->extents.of[AXIS_M] * type_bytes(element->type);
  bool is_costly = false;
  for (int i = 0; i < all.nodes.count; i++) {
    const Expr *x = all.nodes.at[i];
    read_bytes += x->opcode == EXPR_READ ? element_count(type_of(x->value)) * type_bytes(x->type) : 0;
    is_costly |= x->opcode == EXPR_READ || is_transcendental(x->opcode);
  }
  return is_costly && (bytes <= MAX_GROWN_BYTES || bytes <= read_bytes);
}

static const Expr *inline_known(Rewrite *rewrite, const Expr *x) {
  Folding *folding = rewrite->context;
  const Kernel *kernel = x->opcode == EXPR_READ ? table_get(&folding->known, x->value.ptr) : nullptr;
  if (!kernel)
    return x;
  if (is_plain_map(kernel) && expr_size(kernel->writes.at[0].value) <= MAX_INLINED_SIZE)
    return inline_read(kernel, x);
  return expr_element(compute_tensor(folding, kernel), x->index, x->operands[0]);
}

// A broadcast or a slice is passed through, so that what lies beneath it is computed once.
static const Expr *read_known(Rewrite *rewrite, const Expr *x) {
  Folding *folding = rewrite->context;
  const Kernel *kernel = x->opcode == EXPR_READ ? table_get(&folding->known, x->value.ptr) : nullptr;
  if (!kernel)
    return x;
  const Kernel *view = table_get(&folding->views, x->value.ptr);
  if (view && expr_size(x) <= MAX_INLINED_SIZE &&
      !is_permutation(kernel->writes.at[0].value, kernel->extents.of[AXIS_M]))
    return rewrite_expr(rewrite, inline_read(view, x));
  if (is_plain_map(kernel) && !is_worth_computing(kernel))
    return x;
  return expr_element(compute_tensor(folding, kernel), x->index, x->operands[0]);
}

void fold_constants(Graph *graph) {
  Arena *arena = graph->pool->arena;
  Folding folding = {
      .graph = graph, .known = {.arena = arena}, .views = {.arena = arena}, .computed = {.arena = arena}};
  for (int i = 0; i < graph->kernels.count; i++) {
    Kernel *kernel = graph->kernels.at[i];
    Values inputs = kernel_inputs(kernel);
    int known = 0, constant = 0;
    for (int j = 0; j < inputs.count; j++) {
      known += table_get(&folding.known, inputs.at[j].ptr) != nullptr;
      constant += op_is(defining_op(inputs.at[j]), "arith.constant");
    }
    if (known + constant < inputs.count || !element_of(kernel) || is_dynamic(kernel)) {
      if (known)
        *kernel = kernel_rewritten(kernel, &(Rewrite){.visit = read_known, .context = &folding});
      continue;
    }
    MlirValue result = kernel->writes.at[0].result;
    Kernel inlined = kernel_rewritten(kernel, &(Rewrite){.visit = inline_known, .context = &folding});
    inlined.writes.at[0].value =
        rounded_element(inlined.writes.at, (MlirValue){}); // some readers may get it stored
    table_put(&folding.known, result.ptr, arena_copy(arena, &inlined, sizeof inlined));
    if (is_plain_map(kernel) && kernel->writes.at[0].value->opcode == EXPR_READ)
      table_put(&folding.views, result.ptr, arena_copy(arena, kernel, sizeof *kernel));
    *kernel = inlined;
  }
  graph_tidy(graph);
}
