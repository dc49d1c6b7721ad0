// A row kernel can be the epilogue of the product that it reduces, if the product's axes can be renumbered so
// that a row is all of m, all of n, or both. Take a group norm's sums over 4,096 pixels and 10 channels each:
//
//   row = 32 g + n div 10        with m < 4096 and n < 320
//
// No row depends on m, or on n mod 10. So n div 10 moves into g, and then row = g.
//
// One workgroup must then take all the tiles of a row, so this is only for a graph that is one kernel.
#include "transforms/fusion/fusion.h"

typedef struct {
  Kernel product;
  const Index *element; // of the row kernel, row by row, that reads what (g, m, n) writes
  int64_t length;       // of a row
} Joining;

// Null unless the rows take each of the product's results once.
static const Index *element_reading(const Kernel *product, const Kernel *rows, const Expr *read) {
  const Write *write = write_of(product, read->value);
  const int64_t *size = product->extents.of;
  int64_t length = rows->extents.of[AXIS_K], count = rows->extents.of[AXIS_M] * length;
  const Index *element = axis_variable(rows->pool, AXIS_M, count);
  Rewrite flat = {
      .variables = {[AXIS_M] = index_div(element, length), [AXIS_K] = index_mod(element, length)}};
  Inverse inverse;
  bool is_whole = count == size[AXIS_G] * size[AXIS_M] * size[AXIS_N] &&
                  count == element_count(type_of(read->value)) && !is_update(write) &&
                  expr_is_true(write->guard) && expr_is_true(read->operands[0]);
  bool inverts = is_whole && index_invert(rewrite_index(&flat, read->index), count, write->index, &inverse);
  return inverts && !inverse.condition_count ? inverse.index : nullptr;
}

// Leaves one digit of an axis there, and moves the others into g.
static Rewrite keeping_digit(const Kernel *product, Axis axis, int64_t weight, int64_t extent) {
  int64_t others = product->extents.of[axis] / extent;
  const Index *g = axis_variable(product->pool, AXIS_G, product->extents.of[AXIS_G] * others);
  Rewrite rewrite = {.variables = {[AXIS_G] = index_div(g, others)}};
  rewrite.variables[axis] =
      with_digit(index_mod(g, others), weight, axis_variable(product->pool, axis, extent), extent);
  return rewrite;
}

typedef LIST(int64_t) Divisors;

static Divisors falling_divisors(Arena *arena, int64_t x) {
  Divisors small = {}, all = {};
  for (int64_t divisor = 1; divisor * divisor <= x; divisor++)
    if (x % divisor == 0) {
      PUSH(arena, all, x / divisor);
      PUSH(arena, small, divisor);
    }
  for (int i = small.count - 1; i >= 0; i--)
    if (small.at[i] * small.at[i] < x)
      PUSH(arena, all, small.at[i]);
  return all;
}

// Makes the axis the longest of its digits that stays within a row. Returns its extent, or 1 if there is
// none.
static int64_t isolate_digit(Joining *j, Axis axis) {
  Kernel *product = &j->product;
  int64_t whole = product->extents.of[axis];
  Divisors divisors = falling_divisors(product->pool->arena, whole);
  for (const int64_t *extent = divisors.at; *extent > 1; extent++)
    for (const int64_t *weight = divisors.at; weight < divisors.at + divisors.count; weight++) {
      if (j->length % *extent || whole / *extent % *weight)
        continue;
      Rewrite renumber = keeping_digit(product, axis, *weight, *extent);
      const Index *element = rewrite_index(&renumber, j->element);
      if (index_div(element, j->length)->uses & USES(axis))
        continue;
      *product = kernel_rewritten(product, &renumber);
      product->extents.of[AXIS_G] *= whole / *extent;
      product->extents.of[axis] = *extent;
      j->element = element;
      return *extent;
    }
  return 1;
}

// The reductions that the product already has must keep their meaning.
static bool align_with_rows(Joining *j) {
  Uses reduced = 0;
  int64_t covered = 1, batches = j->product.extents.of[AXIS_G];
  for (Axis axis = AXIS_M; axis <= AXIS_N; axis++) {
    int64_t extent = isolate_digit(j, axis);
    reduced |= extent > 1 ? USES(axis) : 0;
    covered *= extent;
  }
  bool is_as_before = j->product.reduced == reduced && j->product.extents.of[AXIS_G] == batches;
  if (!reduced || covered != j->length || (j->product.reduced && !is_as_before))
    return false;
  j->product.reduced = reduced;
  return true;
}

// The one kernel whose results the rows read, if that is a product. Else null.
static Kernel *product_read_by(const Graph *graph, const Kernel *rows) {
  Values inputs = kernel_inputs(rows);
  Kernel *only = nullptr;
  for (int i = 0; i < inputs.count; i++) {
    Kernel *producer = graph_producer(graph, inputs.at[i]);
    if (producer && only && producer != only)
      return nullptr;
    only = producer ? producer : only;
  }
  return only && has_products(only) && !is_dynamic(only) ? only : nullptr;
}

static void join_product(Graph *graph, const Kernel *rows) {
  Arena *arena = graph->pool->arena;
  Kernel *host = product_read_by(graph, rows);
  if (!host)
    return;
  Joining j = {.product = *host, .length = rows->extents.of[AXIS_K]};
  Exprs all = kernel_nodes(rows, EXPR_READ), reads = {};
  for (int i = 0; i < all.count; i++) {
    if (graph_producer(graph, all.at[i]->value) != host)
      continue;
    const Index *element = element_reading(host, rows, all.at[i]);
    if (!element || (j.element && element != j.element))
      return;
    j.element = element;
    PUSH(arena, reads, all.at[i]);
  }
  if (!j.element || !align_with_rows(&j))
    return;
  Rewrite moved = {
      .variables = {[AXIS_M] = index_div(j.element, j.length), [AXIS_K] = index_mod(j.element, j.length)},
      .done = {.arena = arena}};
  for (int i = 0; i < reads.count; i++)
    table_put(&moved.done, reads.at[i], write_of(&j.product, reads.at[i]->value)->value);
  *host = j.product;
  for (int i = 0; i < rows->writes.count; i++) {
    PUSH(arena, host->writes, rewrite_write(&moved, rows->writes.at[i]));
    table_put(&graph->producers, rows->writes.at[i].result.ptr, host);
  }
  origin_merge(arena, &host->origin, &rows->origin);
  kernel_note(host, "its epilogue reduces, so one workgroup takes all the tiles of a row");
}

void reduce_in_epilogues(Graph *graph) {
  for (int i = 0; i < graph->kernels.count; i++) {
    const Kernel *rows = graph->kernels.at[i];
    if (rows->kind == KERNEL_REDUCE && !orders_rows(rows))
      join_product(graph, rows);
  }
  graph_tidy(graph);
}
