// A GEMM loads each operand many times. If it would have to gather one element by element, a copy in a better
// order soon pays for itself. There are two kinds of copy:
//
//   of the operand   a matrix whose rows run along k: for odd sizes, and a filter whose channels lie apart
//   of its tensor    with the channels innermost: for an image, whose windows overlap
//
// Rows come in whole granules only if k's fastest digit does. So that digit may be padded with zeros, in both
// operands: three channels become eight.
//
// A depthwise filter, which every row of its kernel gathers, is copied in the same way as an image.
// Scales are copied so that those of one step along k lie together. An attention's mask is copied where its
// rows have a dynamic length.
#include "transforms/fusion/fusion.h"

#include "dialect/arch.h"
#include "dialect/codes.h"
#include "dialect/sized.h"
#include "scalar/packed.h"
#include "support/numbers.h"
#include "transforms/fusion/orders.h"
#include "transforms/gridwise/cycles.h"
#include "transforms/gridwise/live.h"
#include "transforms/gridwise/rows.h"

#include <math.h>

enum {
  USUAL_TILE = 128,
  SMALL_TILE = 32,
  GATHERED_PER_CYCLE = 3 // on one compute unit, each with its address and its guard; or one line
};

// What k becomes.
typedef struct {
  int64_t digit, padded, extent;
} Depth;

typedef enum { COPY_NOTHING, COPY_OPERAND, COPY_TENSOR } CopyKind;

typedef struct {
  CopyKind kind;
  const Expr *read;
  Dimension channels;
  double cycles; // of the copy, or of gathering
} Copy;

static int64_t batches_of(const Kernel *gemm, const Expr *x) {
  return x->uses & USES(AXIS_G) ? gemm->extents.of[AXIS_G] : 1;
}

// An expression over the old k, as one over the new. In the padding it is 0.
static const Expr *deepened(const Expr *x, Depth depth) {
  const Index *k = axis_variable(x->pool, AXIS_K, depth.extent), *within = index_mod(k, depth.padded);
  Rewrite rewrite = {
      .variables = {[AXIS_K] = index_add_scaled(within, index_div(k, depth.padded), depth.digit)},
      .guard = expr_below(within, depth.digit)};
  return expr_select(rewrite.guard, rewrite_expr(&rewrite, x), expr_like(x, 0));
}

static double gathering_cycles(const Chip *chip, const Kernel *gemm, RegionName region) {
  const int64_t *size = gemm->extents.of;
  const Expr *read = operand_read(gemm, region);
  int run = read ? operand_run(gemm, region, read) : 0;
  const Codes *codes = codes_of(gemm, region);
  bool is_packed_already = read && (is_packed(read->type) || codes->elements > 1);
  if (!read || is_packed_already || run * type_bytes(read->type) >= GRANULE_BYTES)
    return 0;
  int64_t own = size[side_of(region)], other = size[side_of(other_operand(region))];
  int64_t to_fill_chip = chip->compute_units / (size[AXIS_G] * ceil_div(own, USUAL_TILE));
  int64_t tiles = larger(ceil_div(other, USUAL_TILE), smaller(to_fill_chip, ceil_div(other, SMALL_TILE)));
  double loads = (double)(size[AXIS_G] * tiles) * (double)own * (double)size[AXIS_K] / run;
  int64_t step = smaller(step_along_axis(gemm, read->index, AXIS_K),
                         step_along_axis(gemm, read->index, side_of(region)));
  return loads / ((step > 2 ? 1 : GATHERED_PER_CYCLE) * chip->compute_units);
}

// The dimension of a read's tensor that the fastest digit of k walks along, if nothing else does.
static Dimension channels_of(const Kernel *gemm, const Expr *read, Depth depth) {
  Dimension channels =
      dimension_with_stride(gemm->pool, read->value, step_along_axis(gemm, read->index, AXIS_K));
  if (!channels.extent || read->operands[0]->uses & USES(VARIABLE_LOCAL))
    return (Dimension){};
  const Index *k = kernel_axis(gemm, AXIS_K), *within = index_mod(k, depth.digit);
  const Index *group = index_subtract(index_digit(read->index, channels.stride, channels.extent), within);
  bool is_whole = !group->count && !group->constant && channels.extent == depth.digit;
  bool may_pad =
      is_whole && expr_substitute(read->operands[0], AXIS_K,
                                  index_scale(index_div(k, depth.digit), depth.digit)) == read->operands[0];
  bool fits = depth.padded == depth.digit ? !(group->uses & USES(AXIS_K)) : may_pad;
  return fits ? channels : (Dimension){};
}

// The cheapest way to an operand of the deepened GEMM.
static Copy plan_copy(const Chip *chip, const Kernel *gemm, const Kernel *deep, RegionName region,
                      Depth depth) {
  Copy best = {.kind = COPY_NOTHING,
               .read = operand_read(gemm, region),
               .cycles = gathering_cycles(chip, deep, region)};
  if (!best.cycles)
    return best;
  const Expr *x = gemm->regions[region];
  double source = (double)element_count(type_of(best.read->value));
  double matrix =
      (double)batches_of(gemm, x) * (double)gemm->extents.of[side_of(region)] * (double)depth.extent;
  double as_operand = 2 * matrix * type_bytes(x->type) / chip->memory_bytes_per_cycle;
  if (as_operand < best.cycles &&
      !is_sized_tensor(type_of(best.read->value))) // else its rows could not say which are live
    best = (Copy){.kind = COPY_OPERAND, .read = best.read, .cycles = as_operand};
  Dimension channels = channels_of(gemm, best.read, depth);
  double image = source * (double)depth.padded / (double)depth.digit;
  double as_tensor = 2 * image * type_bytes(best.read->type) / chip->memory_bytes_per_cycle;
  if (channels.extent && 1.25 * as_tensor < best.cycles)
    best = (Copy){.kind = COPY_TENSOR, .read = best.read, .channels = channels, .cycles = as_tensor};
  return best;
}

// `element` is over m. Equal copies are made once.
static MlirValue stored_copy(Graph *graph, Table *copies, const Kernel *gemm, const Expr *element,
                             MlirType type) {
  if (!table_get(copies, element)) {
    MlirValue tensor = graph_new_tensor(graph, type);
    Kernel map = plain_map(graph, gemm->origin.location, element, tensor);
    kernel_note(&map, "packs an operand, so that it can be loaded in whole granules");
    graph_add(graph, map);
    table_put(copies, element, tensor.ptr);
  }
  return (MlirValue){table_get(copies, element)};
}

static const Expr *packed_operand(Graph *graph, Table *copies, const Kernel *deep, RegionName region) {
  const Expr *x = deep->regions[region];
  Axis side = side_of(region);
  int64_t depth = deep->extents.of[AXIS_K], rows = deep->extents.of[side], batches = batches_of(deep, x);
  const Index *m = axis_variable(graph->pool, AXIS_M, batches * rows * depth);
  Rewrite flat = {.variables = {[AXIS_G] = index_div(m, rows * depth), [AXIS_K] = index_mod(m, depth)}};
  flat.variables[side] = index_digit(m, depth, rows);
  MlirType type = mlirRankedTensorTypeGet(1, (int64_t[]){batches * rows * depth}, x->type, (MlirAttribute){});
  MlirValue copy = stored_copy(graph, copies, deep, rewrite_expr(&flat, x), type);
  const Index *row =
      index_add_scaled(kernel_axis(deep, side), axis_variable(graph->pool, AXIS_G, batches), rows);
  return expr_read(copy, index_add_scaled(kernel_axis(deep, AXIS_K), row, depth),
                   expr_bool(graph->pool, true));
}

// The same element, from a copy whose last dimension has the places for the channels.
static const Expr *from_copy_of_type(Graph *graph, Table *copies, const Kernel *reader, const Expr *read,
                                     Dimension channels, MlirType type) {
  int64_t width = mlirShapedTypeGetDimSize(type, mlirShapedTypeGetRank(type) - 1);
  const Index *m = axis_variable(graph->pool, AXIS_M, element_count(type)), *channel = index_mod(m, width);
  const Index *source = with_digit(index_div(m, width), channels.stride, channel, channels.extent);
  MlirValue copy = stored_copy(graph, copies, reader,
                               expr_read(read->value, source, expr_below(channel, channels.extent)), type);
  const Index *place = index_add_scaled(index_digit(read->index, channels.stride, channels.extent),
                                        without_dimension(read->index, channels), width);
  return expr_read(copy, place, read->operands[0]);
}

static const Expr *from_copy(Graph *graph, Table *copies, const Kernel *reader, const Expr *read,
                             Dimension channels, int64_t width) {
  return from_copy_of_type(graph, copies, reader, read, channels,
                           type_with_innermost(graph->pool, type_of(read->value), channels, width));
}

static const Expr *from_packed_tensor(Graph *graph, Table *copies, const Kernel *gemm, RegionName region,
                                      Copy plan, Depth depth) {
  const Expr *read = plan.read, *x = gemm->regions[region];
  const Expr *moved =
      from_copy(graph, copies, gemm, read, plan.channels, plan.channels.extent / depth.digit * depth.padded);
  if (x != read) {
    Rewrite from_copies = replacing(read, moved);
    return deepened(rewrite_expr(&from_copies, x), depth);
  }
  // The copy holds the zeros of the padding, so they need no guard.
  const Index *k = axis_variable(graph->pool, AXIS_K, depth.extent);
  const Expr *first = expr_substitute(moved, AXIS_K, index_scale(index_div(k, depth.padded), depth.digit));
  if (depth.padded == depth.digit || first->opcode != EXPR_READ)
    return deepened(moved, depth);
  return expr_read(moved->value, index_add(first->index, index_mod(k, depth.padded)), first->operands[0]);
}

typedef struct {
  Depth depth;
  Kernel deep;
  Copy copies[2];
  double cycles;
} Packing;

static Packing plan_packing(const Chip *chip, const Kernel *gemm, int64_t digit, int64_t padded) {
  const int64_t *size = gemm->extents.of;
  Packing p = {.depth = {.digit = digit, .padded = padded, .extent = size[AXIS_K] / digit * padded},
               .deep = *gemm};
  p.deep.extents.of[AXIS_K] = p.depth.extent;
  for (RegionName region = REGION_A; region <= REGION_B; region++)
    p.deep.regions[region] = deepened(gemm->regions[region], p.depth);
  for (RegionName region = REGION_A; region <= REGION_B; region++) {
    p.copies[region] = plan_copy(chip, gemm, &p.deep, region, p.depth);
    p.cycles += p.copies[region].cycles;
  }
  bool copies = p.copies[REGION_A].kind != COPY_NOTHING || p.copies[REGION_B].kind != COPY_NOTHING;
  p.cycles += copies ? LOAD_LATENCY + chip->launch_cycles : 0; // the two share a launch
  const Mma *mma =
      best_mma(chip, gemm->regions[REGION_A], gemm->regions[REGION_B], chip_largest_mma(chip), 0);
  double wasted =
      (double)(size[AXIS_G] * size[AXIS_M]) * (double)size[AXIS_N] * (double)(p.depth.extent - size[AXIS_K]);
  p.cycles += mma ? wasted / (matrix_pace(chip, mma) * chip->compute_units) : 0;
  return p;
}

// A long row that is padded at all had better start on a line.
static int64_t padded_length(int64_t length, int64_t granule) {
  int64_t line = granule * LINE_BYTES / GRANULE_BYTES;
  return round_up(length, length % granule && length > 8 * line ? line : granule);
}

static void pack(Graph *graph, Table *copies, const Chip *chip, Kernel *gemm) {
  double gathering = gathering_cycles(chip, gemm, REGION_A) + gathering_cycles(chip, gemm, REGION_B);
  if (gathering < chip->launch_cycles + LOAD_LATENCY)
    return;
  int64_t depth = gemm->extents.of[AXIS_K], digit = depth > 1 ? digits_of_axis(gemm, AXIS_K).at[0].extent : 1;
  int64_t granule = GRANULE_BYTES / smaller(type_bytes(gemm->regions[REGION_A]->type),
                                            type_bytes(gemm->regions[REGION_B]->type));
  Packing best = plan_packing(chip, gemm, digit, padded_length(digit, granule));
  if (digit < depth && digit % granule) {
    Packing whole = plan_packing(chip, gemm, depth, padded_length(depth, granule));
    best = whole.cycles < best.cycles ? whole : best;
  }
  if (best.cycles >= gathering)
    return;
  for (RegionName region = REGION_A; region <= REGION_B; region++) {
    if (best.copies[region].kind == COPY_OPERAND)
      best.deep.regions[region] = packed_operand(graph, copies, &best.deep, region);
    if (best.copies[region].kind == COPY_TENSOR)
      best.deep.regions[region] =
          from_packed_tensor(graph, copies, gemm, region, best.copies[region], best.depth);
  }
  best.deep.origin.stem = string_attribute(graph->pool->context, kernel_stem(gemm));
  *gemm = best.deep;
}

// With few channels, a trip's tile would begin at ever other taps, and each lane would have to work out its
// own. If a row of the window is padded to whole tiles, a lane keeps its tap, and the trip is the row.
static void align_taps(Kernel *gemm) {
  const Expr *read = operand_read(gemm, REGION_A);
  if (!read || !(read->operands[0]->uses & USES(AXIS_K)) || !(read->operands[0]->uses & USES(AXIS_M)))
    return;
  AxisDigits digits = digits_of_axis(gemm, AXIS_K);
  int64_t bytes = type_bytes(read->type), pixel = digits.at[0].extent * bytes;
  if (digits.count < 3 || pixel % GRANULE_BYTES || pixel > 2 * GRANULE_BYTES)
    return;
  int64_t row = digits.at[2].weight, padded = round_up(row, LINE_BYTES / 2 / bytes);
  Depth depth = {.digit = row, .padded = padded, .extent = gemm->extents.of[AXIS_K] / row * padded};
  gemm->origin.stem = string_attribute(gemm->pool->context, kernel_stem(gemm));
  gemm->extents.of[AXIS_K] = depth.extent;
  for (RegionName region = REGION_A; region <= REGION_B; region++)
    gemm->regions[region] = deepened(gemm->regions[region], depth);
}

// A trip takes a few bytes from each row of scales, and the cache a whole line, which the operands have
// pushed out again by the next trip. TMA copies go past that cache.
static void pack_scales(Graph *graph, Table *copies, const Chip *chip, Kernel *gemm, RegionName region) {
  enum { LARGE_TILE = 256, USUAL_DEPTH = 128, CYCLES_PER_LINE = 2 };
  const Codes *codes = codes_of(gemm, region);
  const int64_t *size = gemm->extents.of;
  double lines = (double)(size[AXIS_G] * size[side_of(region)]) *
                 (double)ceil_div(size[AXIS_K], USUAL_DEPTH) *
                 (double)ceil_div(size[side_of(other_operand(region))], LARGE_TILE);
  bool pays = lines * CYCLES_PER_LINE / chip->compute_units > 2 * chip->launch_cycles &&
              size[side_of(other_operand(region))] >= LARGE_TILE;
  if (!codes->word_count || chip->producer_waves || !pays)
    return;
  Exprs reads = expr_find_all(gemm->regions[region], EXPR_READ);
  Rewrite from_copies = {.done = {.arena = graph->pool->arena}};
  for (const Expr *const *read = reads.at; read < reads.at + reads.count; read++) {
    int64_t length = scales_per_row(gemm, region, *read);
    MlirType type = type_of((*read)->value);
    if (length <= 1 || element_count(type) % length || is_sized_tensor(type) || is_packed(type))
      continue;
    Dimension rows = {.stride = length, .extent = element_count(type) / length};
    MlirType turned =
        mlirRankedTensorTypeGet(2, (int64_t[]){length, rows.extent}, (*read)->type, (MlirAttribute){});
    table_put(&from_copies.done, *read, from_copy_of_type(graph, copies, gemm, *read, rows, turned));
  }
  gemm->regions[region] = rewrite_expr(&from_copies, gemm->regions[region]);
}

// Each lane's element lies in a line of its own, and a cache looks up one line in a cycle.
static void pack_filters(Graph *graph, Table *copies, const Chip *chip, Kernel *rows) {
  enum { MIN_REUSE = 64, SHARING = 8 }; // neighbouring results share their loads
  double elements = (double)rows->extents.of[AXIS_M] * (double)rows->extents.of[AXIS_K];
  if (elements / SHARING / chip->compute_units < chip->launch_cycles)
    return;
  Kernel turned = renumber_rows(rows);
  if (!lies_across_rows(&turned))
    return;
  AxisDigit digit = fastest_digit(rows);
  Exprs reads = kernel_nodes(rows, EXPR_READ);
  Rewrite from_copies = {.done = {.arena = graph->pool->arena}};
  for (const Expr *const *read = reads.at; read < reads.at + reads.count; read++) {
    int64_t step = step_along(rows, (*read)->index, digit);
    bool is_gathered = step > 2 && step_along_axis(rows, (*read)->index, AXIS_K) &&
                       MIN_REUSE * (double)element_count(type_of((*read)->value)) <= elements;
    Dimension channels =
        is_gathered ? dimension_with_stride(rows->pool, (*read)->value, step) : (Dimension){};
    if (channels.extent)
      table_put(&from_copies.done, *read, from_copy(graph, copies, rows, *read, channels, channels.extent));
  }
  *rows = kernel_rewritten(rows, &from_copies);
}

// The same element, from a copy whose rows are whole granules at every size.
static const Expr *from_aligned_rows(Graph *graph, Table *copies, const Kernel *reader, const Expr *read,
                                     Spans spans) {
  ExprPool *pool = graph->pool;
  int64_t granule = GRANULE_BYTES / type_bytes(read->type);
  Span row = spans.at[--spans.count];
  int64_t width = round_up(row.room, granule);
  Spans padded = {};
  spans_push(
      pool->arena, &padded,
      (Span){width / granule, size_named(size_ceil_div(row.size, granule), (Range){1, width / granule})});
  spans_push(pool->arena, &padded, span_of(index_constant(&pool->indices, granule)));
  MlirType type = sized_tensor_type(pool, 2, (Spans[]){spans, padded},
                                    mlirShapedTypeGetElementType(type_of(read->value)));
  const Index *m = axis_variable(pool, AXIS_M, element_count(type)), *within = index_mod(m, width);
  const Expr *element = expr_read(read->value, index_add_scaled(within, index_div(m, width), row.room),
                                  expr_below(within, row.room));
  const Index *place =
      index_add_scaled(index_mod(read->index, row.room), index_div(read->index, row.room), width);
  return expr_read(stored_copy(graph, copies, reader, element, type), place, read->operands[0]);
}

// Where a launch decides the length of a mask's rows, they may start anywhere, and each score would load its
// own element.
static void pack_masks(Graph *graph, Table *copies, const Chip *chip, Kernel *attention) {
  enum { MIN_REUSE = 4 };
  const int64_t *most = attention->extents.of;
  double most_scores = (double)most[AXIS_G] * (double)most[AXIS_M] * (double)most[AXIS_J];
  Exprs reads = expr_find_all(attention->regions[REGION_SCORE], EXPR_READ);
  Rewrite from_copies = {.done = {.arena = graph->pool->arena}};
  for (const Expr *const *read = reads.at; read < reads.at + reads.count; read++) {
    MlirType type = type_of((*read)->value);
    Spans spans = spans_of(graph->pool, type);
    if (!spans.count || !spans.at[spans.count - 1].size->count)
      continue;
    Extents usual = at_usual_sizes(attention).extents;
    double scores = (double)usual.of[AXIS_G] * (double)usual.of[AXIS_M] * (double)usual.of[AXIS_J];
    bool pays = scores / GATHERED_PER_CYCLE / chip->compute_units > chip->launch_cycles &&
                MIN_REUSE * (double)element_count(type) <= most_scores;
    if (pays && step_along_axis(attention, (*read)->index, AXIS_J) == 1)
      table_put(&from_copies.done, *read, from_aligned_rows(graph, copies, attention, *read, spans));
  }
  if (from_copies.done.count)
    attention->regions[REGION_SCORE] = rewrite_expr(&from_copies, attention->regions[REGION_SCORE]);
}

void pack_operands(Graph *graph) {
  const Chip *chip = chip_of(graph->function);
  Table copies = {.arena = graph->pool->arena};
  Kernels kernels = graph->kernels;
  for (int i = 0; chip && i < kernels.count; i++)
    for (RegionName region = REGION_A; kernels.at[i]->kind == KERNEL_GEMM && region <= REGION_B; region++)
      pack_scales(graph, &copies, chip, kernels.at[i], region);
  for (int i = 0; chip && i < kernels.count; i++)
    if (is_plain_gemm(kernels.at[i])) {
      pack(graph, &copies, chip, kernels.at[i]);
      align_taps(kernels.at[i]);
    } else if (kernels.at[i]->kind == KERNEL_REDUCE) {
      pack_filters(graph, &copies, chip, kernels.at[i]);
    } else if (kernels.at[i]->kind == KERNEL_ATTENTION) {
      pack_masks(graph, &copies, chip, kernels.at[i]);
    }
  graph_tidy(graph);
}
