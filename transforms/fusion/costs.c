#include "transforms/fusion/costs.h"

#include "dialect/arch.h"
#include "support/numbers.h"

// Tiles are not chosen yet. Counting with the largest errs on the side of fusing.
enum { LARGEST_TILE = 256, LANES_PER_SIMD_CYCLE = 16 };

static void add_demand(Table *demands, const Expr *element, double count) {
  Exprs reads = expr_find_all(element, EXPR_READ);
  for (int i = 0; i < reads.count; i++) {
    double *demand = table_get(demands, reads.at[i]->value.ptr);
    if (!demand)
      table_put(demands, reads.at[i]->value.ptr, demand = NEW(demands->arena, double, 1));
    *demand += count;
  }
}

// Batches with few rows will share their tiles.
static double tiles_along(int64_t extent) {
  return 2 * extent < LARGEST_TILE ? 2 * (double)extent / LARGEST_TILE
                                   : (double)ceil_div(extent, LARGEST_TILE);
}

static void add_operands(Table *demands, const Kernel *product) {
  const KernelForm *form = &kernel_forms[product->kind];
  for (Part part = PART_A; part <= PART_V && (int)part < form->parts; part++) {
    Uses axes = form->regions[part].axes;
    double count = tiles_along(product->extents.of[part == PART_A ? AXIS_N : AXIS_M]);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
      count *= axes & USES(axis) ? (double)product->extents.of[axis] : 1;
    add_demand(demands, product->parts[part], count);
  }
}

Costs costs_of(const Graph *graph) {
  Costs costs = {chip_of(graph->function), {.arena = graph->pool->arena}};
  for (int i = graph->kernels.count - 1; i >= 0; i--) {
    const Kernel *kernel = graph->kernels.at[i];
    const Write *write = kernel->writes.at;
    const double *demand = table_get(&costs.demands, write->result.ptr);
    if (demand && is_plain_map(kernel) && write->value->opcode == EXPR_READ)
      add_demand(&costs.demands, write->value, *demand);
    add_operands(&costs.demands, kernel);
  }
  return costs;
}

// A view is free, and so is a constant factor, which an attention moves into its scores.
static bool is_free(const Expr *element) {
  if (type_is_float(element->type)) {
    const Expr *wide = element->opcode == EXPR_NARROW ? element->operands[0] : element;
    element = expr_convert(without_factors(wide, &(double){1}), element->type);
  }
  return element->opcode == EXPR_READ;
}

bool is_cheaper_stored(const Costs *costs, const Kernel *plain_map) {
  const Chip *chip = costs->chip;
  const Write *write = plain_map->writes.at;
  const double *demand = table_get(&costs->demands, write->result.ptr);
  if (!chip || !demand || is_free(write->value))
    return false;
  double elements = (double)plain_map->extents.of[AXIS_M];
  double lanes = chip->compute_units * chip->simds * LANES_PER_SIMD_CYCLE;
  double repeating = (*demand - elements) * expr_size(write->value) / lanes;
  double storing =
      chip->launch_cycles + (2 * elements * type_bytes(write->value->type) / chip->memory_bytes_per_cycle);
  return storing < repeating;
}
