#include "transforms/blockwise/needs.h"

#include "transforms/gridwise/cycles.h"
#include "transforms/gridwise/tiling.h"

#include <math.h>

static const double most = 0x1p60;

typedef struct {
  MlirValue buffer;
  double read, written; // elements
} Traffic;

typedef LIST(Traffic) Ledger;

static Traffic *traffic_of(Arena *arena, Ledger *ledger, MlirValue buffer) {
  for (Traffic *known = ledger->at; known < ledger->at + ledger->count; known++)
    if (mlirValueEqual(known->buffer, buffer))
      return known;
  PUSH(arena, *ledger, (Traffic){.buffer = buffer});
  return &ledger->at[ledger->count - 1];
}

// Buffers are shared among temporaries, so only the index tells how much of one is meant.
static double elements_at(const Kernel *kernel, const Index *index) {
  double count = 1;
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    count *= index->uses & USES(axis) ? (double)kernel->extents.of[axis] : 1;
  return fmin(count, (double)index->range.high - (double)index->range.low + 1);
}

static double bytes_of(const Kernel *kernels, int count) {
  Arena *arena = kernels->pool->arena;
  Ledger ledger = {};
  for (const Kernel *kernel = kernels; kernel < kernels + count; kernel++) {
    Exprs reads = kernel_nodes(kernel, EXPR_READ);
    for (int i = 0; i < reads.count; i++) {
      Traffic *traffic = traffic_of(arena, &ledger, reads.at[i]->value);
      if (traffic->written) // by an earlier one of these kernels
        traffic->written = traffic->read = -INFINITY;
      traffic->read += elements_at(kernel, reads.at[i]->index);
    }
    for (const Write *write = kernel->writes.at; write < kernel->writes.at + kernel->writes.count; write++)
      traffic_of(arena, &ledger, write->buffer)->written += elements_at(kernel, write->index);
  }
  double bytes = 0;
  for (const Traffic *traffic = ledger.at; traffic < ledger.at + ledger.count; traffic++) {
    MlirType type = type_of(traffic->buffer);
    double whole = (double)element_count(type);
    bytes += fmax(fmin(traffic->read, whole) + fmin(traffic->written, whole), 0) * type_bytes(type);
  }
  return bytes;
}

// The average width of a chain's band, from a few of its rows. One that is loaded counts in full.
static double live_keys(const Kernel *chain) {
  enum { SAMPLES = 8 };
  IndexPool *indices = &chain->pool->indices;
  double keys = (double)chain->extents.of[AXIS_J], sum = 0;
  for (int i = 0; i < SAMPLES; i++) {
    int64_t row = chain->extents.of[AXIS_M] * ((2 * i) + 1) / (2 * SAMPLES);
    Rewrite at = {
        .variables = {[AXIS_G] = index_constant(indices, 0), [AXIS_M] = index_constant(indices, row)}};
    double first = fmax((double)expr_range(rewrite_expr(&at, chain->regions[REGION_FIRST_KEY])).low, 0);
    double last = fmin((double)expr_range(rewrite_expr(&at, chain->regions[REGION_LAST_KEY])).high, keys - 1);
    sum += fmax(last - first + 1, 0);
  }
  return sum / SAMPLES;
}

static double products_of(const Kernel *kernel) {
  const int64_t *size = kernel->extents.of;
  double rows = (double)size[AXIS_G] * (double)size[AXIS_M];
  if (is_chain(kernel))
    return rows * live_keys(kernel) * (double)(size[AXIS_K] + size[AXIS_N]);
  return rows * (double)(size[AXIS_S] * size[AXIS_N]) * (double)size[AXIS_K];
}

static const Mma *fastest_mma(const Chip *chip, const Kernel *kernel) {
  const Mma *fastest = nullptr;
  for (int size = chip_largest_mma(chip); size; size /= 2) {
    const Mma *mma = best_mma(chip, kernel->regions[REGION_A], kernel->regions[REGION_B], size, 0);
    if (mma && (!fastest || matrix_pace(chip, mma) > matrix_pace(chip, fastest)))
      fastest = mma;
  }
  return fastest;
}

Needs needs_of(const Chip *chip, const Kernel *kernels, int count) {
  Needs needs = {.bytes = (int64_t)fmin(bytes_of(kernels, count), most)};
  if (!has_products(kernels))
    return needs;
  const Mma *mma = fastest_mma(chip, kernels);
  double products = fmin(products_of(kernels), most / 2);
  needs.flops = 2 * (int64_t)products;
  needs.product_cycles = mma ? (int64_t)(products / (matrix_pace(chip, mma) * chip->compute_units)) : 0;
  return needs;
}
