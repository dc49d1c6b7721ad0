// Checkpoints often hold gate and up as one matrix, and the graph cuts the product in two:
//
//   both = x W        y = silu(both[:, :n]) * both[:, n:]
//
// Cut in the weights instead, the halves are siblings, and y is their epilogue.
#include "transforms/fusion/fusion.h"

#include "scalar/runs.h"
#include "transforms/gridwise/accesses.h"

enum { HALVES = 2, MAX_STEPS = 16 };

// Column n of a half is column first + step n of the whole.
typedef struct {
  Kernel *view;
  int64_t first, step;
} Half;

static const Kernels *readers_of(const Graph *graph, const Table *readers, MlirValue tensor) {
  static const Kernels none;
  const Kernels *users = table_get(readers, tensor.ptr);
  return users && !holds_value(graph->results, tensor) ? users : &none;
}

// The map that alone reads a tensor, if it takes each element where it lies. Else null.
static const Kernel *next_elementwise(const Graph *graph, const Table *readers, MlirValue tensor) {
  const Kernel *map = sole_reader(graph, readers, tensor);
  if (!map || !is_plain_map(map) || map->extents.of[AXIS_M] != element_count(type_of(tensor)))
    return nullptr;
  Exprs reads = kernel_nodes(map, EXPR_READ);
  for (int i = 0; i < reads.count; i++)
    if (mlirValueEqual(reads.at[i]->value, tensor) &&
        (reads.at[i]->index != map->writes.at[0].index || !expr_is_true(reads.at[i]->operands[0])))
      return nullptr;
  return map;
}

static bool find_half(Kernel *view, int64_t count, int64_t columns, Half *out) {
  const Expr *read = is_plain_map(view) ? view->writes.at[0].value : nullptr;
  if (!read || read->opcode != EXPR_READ || !expr_is_true(read->operands[0]) ||
      view->extents.of[AXIS_M] * HALVES != count)
    return false;
  const Index *row = axis_variable(view->pool, AXIS_G, count / columns),
              *n = axis_variable(view->pool, AXIS_N, columns / HALVES);
  const Index *column = index_add_scaled(
      index_with(read->index, AXIS_M, index_add_scaled(n, row, columns / HALVES)), row, -columns);
  *out = (Half){
      .view = view, .first = column->constant, .step = column->count == 1 ? column->summands[0].stride : 0};
  return out->step > 0 && column == index_plus(index_scale(n, out->step), out->first) &&
         index_fits(column, 0, columns - 1);
}

// Marks the maps that a tensor soon reaches. True if one had another mark already.
static bool meets(const Table *readers, Table *marks, const Kernel *map, const Half *mark, int steps) {
  const Half *known = table_get(marks, map);
  if (known || !is_plain_map(map) || !steps)
    return known && known != mark;
  table_put(marks, map, mark);
  const Kernels *users = table_get(readers, map->writes.at[0].result.ptr);
  bool met = false;
  for (int i = 0; users && i < users->count; i++)
    met |= meets(readers, marks, users->at[i], mark, steps - 1);
  return met;
}

typedef struct {
  MlirValue tensor;
  const Expr *value;
} Forwarding;

static const Expr *forward(Rewrite *rewrite, const Expr *x) {
  const Forwarding *forwarding = rewrite->context;
  return x->opcode == EXPR_READ && mlirValueEqual(x->value, forwarding->tensor) ? forwarding->value : x;
}

static Kernel half_of(const Graph *graph, const Kernel *whole, Half half) {
  Kernel gemm = *whole;
  int64_t columns = whole->extents.of[AXIS_N];
  gemm.extents.of[AXIS_N] /= HALVES;
  const Index *n = kernel_axis(&gemm, AXIS_N);
  gemm = kernel_rewritten(
      &gemm, &(Rewrite){.variables = {[AXIS_N] = index_plus(index_scale(n, half.step), half.first)}});
  Write *write = gemm.writes.at, viewed = half.view->writes.at[0];
  viewed.index = index_add_scaled(n, index_div(whole->writes.at[0].index, columns), columns / HALVES);
  *write = (Write){.buffer = viewed.buffer,
                   .index = viewed.index,
                   .guard = write->guard,
                   .value = write->value,
                   .result = viewed.result};
  origin_merge(graph->pool->arena, &gemm.origin, &half.view->origin);
  return gemm;
}

// Every other column of weights whose rows run along n would be loaded one by one.
static bool runs_along_columns(const Kernel *gemm) {
  Exprs reads = expr_find_all(gemm->regions[REGION_B], EXPR_READ);
  const Expr *read = main_read(reads, USES(AXIS_N) | USES(AXIS_K));
  return read && runs_along(read->index, AXIS_N, AXIS_K);
}

static void split_halves_of(const Graph *graph, const Table *readers, Kernel original) {
  const Kernel *gemm = &original;
  Kernel whole = original;
  Write write = gemm->writes.at[0];
  int64_t columns = gemm->extents.of[AXIS_N], count = element_count(type_of(write.result));
  if (columns % HALVES || is_update(&write) || index_mod(write.index, columns) != kernel_axis(gemm, AXIS_N))
    return;
  const Kernel *map;
  for (int steps = 0; steps < MAX_STEPS && (map = next_elementwise(graph, readers, write.result)); steps++) {
    Rewrite joining = {.variables = {[AXIS_M] = write.index},
                       .guard = write.guard,
                       .visit = forward,
                       .context = &(Forwarding){write.result, write.value}};
    write.value = rewrite_expr(&joining, map->writes.at[0].value);
    write.result = map->writes.at[0].result;
    origin_merge(graph->pool->arena, &whole.origin, &map->origin);
  }
  whole.writes = (Writes){&write, 1};
  const Kernels *views = readers_of(graph, readers, write.result);
  Half halves[HALVES];
  Table marks = {.arena = graph->pool->arena};
  bool met = false;
  for (int i = 0; views->count == HALVES && i < HALVES; i++) {
    if (!find_half(views->at[i], count, columns, &halves[i]) ||
        (halves[i].step > 1 && runs_along_columns(gemm)))
      return;
    met = meets(readers, &marks, views->at[i], &halves[i], MAX_STEPS);
  }
  for (int i = 0; met && i < HALVES; i++)
    *halves[i].view = half_of(graph, &whole, halves[i]);
}

void split_halves(Graph *graph) {
  Table readers = graph_readers(graph);
  for (int i = 0; i < graph->kernels.count; i++) {
    const Kernel *gemm = graph->kernels.at[i];
    if (is_plain_gemm(gemm) && gemm->writes.count == 1 && !sums_an_operand(gemm) &&
        !gemm->origin.perf_config.ptr)
      split_halves_of(graph, &readers, gemm->extents.of[AXIS_N] > 1 ? *gemm : gemm_transposed(gemm));
  }
  graph_tidy(graph);
}
