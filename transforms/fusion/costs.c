#include "transforms/fusion/costs.h"

#include "dialect/arch.h"
#include "support/numbers.h"
#include "transforms/gridwise/cycles.h"
#include "transforms/gridwise/tiling.h"

#include <math.h>

// Tiles are not chosen yet. Counting with the largest errs on the side of fusing.
enum { LARGEST_TILE = 256 };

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
  for (RegionName region = REGION_A; region <= REGION_V && (int)region < form->yielding; region++) {
    Uses axes = form->regions[region].axes;
    double count = tiles_along(product->extents.of[region == REGION_A ? AXIS_N : AXIS_M]);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
      count *= axes & USES(axis) ? (double)product->extents.of[axis] : 1;
    add_demand(demands, product->regions[region], count);
  }
}

Costs costs_of(const Graph *graph) {
  Costs costs = {.chip = chip_of(graph->function),
                 .demands = {.arena = graph->pool->arena},
                 .multiplied = {.arena = graph->pool->arena},
                 .may_store = !wants_one_kernel(graph->function)};
  for (int i = graph->kernels.count - 1; i >= 0; i--) {
    const Kernel *kernel = graph->kernels.at[i];
    const Write *write = kernel->writes.at;
    const double *demand = table_get(&costs.demands, write->result.ptr);
    if (demand && is_plain_map(kernel) && write->value->opcode == EXPR_READ)
      add_demand(&costs.demands, write->value, *demand);
    add_operands(&costs.demands, kernel);
    if (is_plain_map(kernel) && table_get(&costs.multiplied, write->result.ptr))
      add_demand(&costs.multiplied, write->value, 1);
    add_operands(&costs.multiplied, kernel);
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

bool only_widens_for_product(const Costs *costs, const Kernel *plain_map) {
  enum { MAX_SIZE = 96, MOST_BITS = 12 }; // of each element, with its share of the scales
  const Write *write = plain_map->writes.at;
  if (!table_get(&costs->multiplied, write->result.ptr) || expr_size(write->value) > MAX_SIZE)
    return false;
  double elements = (double)plain_map->extents.of[AXIS_M], all = 0, of_codes = 0;
  Exprs reads = expr_find_all(write->value, EXPR_READ);
  Table counted = {.arena = plain_map->pool->arena};
  for (const Expr *const *read = reads.at; read < reads.at + reads.count; read++) {
    MlirType type = (*read)->type;
    if (table_get(&counted, (*read)->value.ptr))
      continue;
    table_put(&counted, (*read)->value.ptr, *read);
    double each = fmin((double)element_count(type_of((*read)->value)) / elements, 1) * type_bits(type);
    all += each;
    of_codes += type_bits(type) > 1 && (!type_is_float(type) || type_bits(type) <= 8) ? each : 0;
  }
  return of_codes >= 1 && 2 * of_codes >= all && all <= MOST_BITS &&
         of_codes < type_bits(write->value->type) + 1;
}

bool is_cheaper_stored(const Costs *costs, const Kernel *plain_map) {
  const Chip *chip = costs->chip;
  const Write *write = plain_map->writes.at;
  const double *demand = table_get(&costs->demands, write->result.ptr);
  if (!chip || !costs->may_store || !demand || is_free(write->value) ||
      only_widens_for_product(costs, plain_map))
    return false;
  double elements = (double)plain_map->extents.of[AXIS_M];
  double lanes = chip->compute_units * vector_lanes(chip);
  double repeating = (*demand - elements) * expr_size(write->value) / lanes;
  double storing =
      chip->launch_cycles + (2 * elements * type_bytes(write->value->type) / chip->memory_bytes_per_cycle);
  return storing < repeating;
}

// A compute unit has a workgroup or two, and each computes all the rows of its batch.
bool is_cheaper_held(const Costs *costs, const Kernel *gemm) {
  enum { MAX_ROWS = 16, WORKGROUPS_PER_UNIT = 2, MAX_ELEMENTS_PER_LANE = 128 };
  const Chip *chip = costs->chip;
  if (!chip)
    return false;
  Kernel grouped = *gemm;
  group_batches(&grouped);
  const int64_t *size = grouped.extents.of;
  const Expr *a = gemm->regions[REGION_A];
  int64_t rows = round_up_to_power_of_two(size[AXIS_M]), elements = rows * size[AXIS_K];
  int64_t widest =
      type_bits(a->type) == 8 && type_is_float(a->type) ? 2 : type_bytes(a->type); // it may be widened
  if (rows > MAX_ROWS ||
      2 * elements * larger(widest, type_bytes(gemm->regions[REGION_B]->type)) > chip->lds_bytes ||
      elements > (int64_t)MAX_ELEMENTS_PER_LANE * 2 * chip->simds * chip->wave_size)
    return false;
  Nodes nodes = {};
  nodes_add(&nodes, a);
  int64_t rounds = larger(WORKGROUPS_PER_UNIT, ceil_div(size[AXIS_G], chip->compute_units));
  double repeating =
      (double)(rounds * rows) * row_work_of(&nodes, size[AXIS_K]).operations / vector_lanes(chip);
  return !costs->may_store || repeating < chip->launch_cycles + LOAD_LATENCY;
}

// A chain keeps a row of A and one of the result in registers. The longer they are, the fewer rows share each
// tile of the weights, and the further it falls behind a GEMM's pace.
bool is_cheaper_chained(const Chip *chip, const Kernel *chain, const Kernel *inner, bool may_store) {
  enum { MAX_ROW_BYTES = 2048, MAX_RESULT_ROW = 256, FULL_PACE_BYTES = 768, MIN_ROWS = 16 };
  const int64_t *size = chain->extents.of;
  const Expr *a = chain->regions[REGION_A], *v = chain->regions[REGION_V];
  const Mma *mma = chip ? best_mma(chip, v, v, MIN_ROWS, 0) : nullptr;
  int64_t row_bytes = size[AXIS_K] * larger(type_bytes(a->type), 2);
  if (!mma || row_bytes > MAX_ROW_BYTES)
    return false;
  if (!may_store) // each piece of a longer result computes the scores again
    return true;
  if (size[AXIS_N] > MAX_RESULT_ROW)
    return false;
  const int64_t *stored = inner->extents.of;
  double scores = (double)size[AXIS_G] * (double)size[AXIS_M] * (double)size[AXIS_J];
  double elements = (double)stored[AXIS_G] * (double)stored[AXIS_M] * (double)stored[AXIS_N];
  double unit_pace = matrix_pace(chip, mma);
  double tiles =
      (double)(size[AXIS_G] * ceil_div(size[AXIS_M], MIN_ROWS) * ceil_div(size[AXIS_J], LARGEST_TILE));
  double slowness = fmax(1.2, (double)(row_bytes + (size[AXIS_N] * 4)) / FULL_PACE_BYTES);
  double chained = slowness * scores * (double)(size[AXIS_K] + size[AXIS_N]) /
                   (unit_pace * fmin(tiles, chip->compute_units));
  double weights = (double)size[AXIS_J] * (double)(row_bytes + (size[AXIS_N] * type_bytes(v->type)));
  chained = fmax(chained, weights / (fmin(tiles, chip->compute_units) * chip->streamed_bytes_per_cycle));
  double apart = ((elements * (double)size[AXIS_K]) + (scores * (double)size[AXIS_N])) /
                 (unit_pace * chip->compute_units);
  double storing = chip->launch_cycles + LOAD_LATENCY +
                   (2 * elements * type_bytes(v->type) / chip->memory_bytes_per_cycle);
  return chained < apart + storing;
}
