#include "transforms/blockwise/operand.h"

#include "scalar/runs.h"
#include "support/numbers.h"
#include "transforms/blockwise/mma_layouts.h"
#include "transforms/gridwise/tiling.h"

#include <ctype.h>

enum { MAX_LANES = 64, SAMPLED_ACCESSES = 3 };

int plan_fetch(const Chip *chip, const LdsLayout *lds, const Layout *wanted, bool transposed,
               Layout *out_fetch) {
  *out_fetch = *wanted;
  if (!transposed)
    return lds_run(lds, wanted);
  const TransposedRead *read = chip_transposed_read(chip, lds->element_bytes * 8);
  int run = read ? digits_size(&read->source.registers) : 0;
  return read && layout_before_shuffle(wanted, &read->source, out_fetch) && lds_run(lds, out_fetch) % run == 0
             ? run
             : 0;
}

// The first sibling's stands for them all.
static const Expr *element_of(const Operand *operand) { return operand->elements.at[0]; }

// The widest direct copy that fits, or 0 and the reason.
static int plan_direct(const Chip *chip, const Tiling *tiling, const Expr *element, TileSide inner,
                       TileSide outer, const char **why_not) {
  int element_bytes = type_bytes(element->type);
  *why_not = !tiling->direct ? "the schedule says so" : "it has a prologue";
  if (!tiling->direct || element->opcode != EXPR_READ)
    return 0;
  *why_not = "its rows are too far apart for 32-bit offsets";
  const Index *within = index_part(element->index, USES(inner.axis) | USES(outer.axis));
  if (within->range.high - within->range.low >= INT32_MAX / element_bytes)
    return 0;
  *why_not = "its rows are not aligned runs of whole copies";
  int run_bytes =
      element_bytes * longest_run(element, inner.axis, inner.extent, GRANULE_BYTES / element_bytes);
  for (const int *bytes = chip->direct_copy_bytes; *bytes && *bytes >= tiling->direct; bytes++)
    if (*bytes <= run_bytes && inner.extent * outer.extent * element_bytes % (*bytes * chip->wave_size) == 0)
      return *bytes;
  return 0;
}

static int plan_direct_for_all(const Chip *chip, const Tiling *tiling, Exprs elements, TileSide inner,
                               TileSide outer, const char **why_not) {
  int bytes = plan_direct(chip, tiling, elements.at[0], inner, outer, why_not);
  for (int i = 1; bytes && i < elements.count; i++)
    if (plan_direct(chip, tiling, elements.at[i], inner, outer, why_not) != bytes)
      return 0;
  return bytes;
}

// Neighbouring lanes load neighbouring runs, and each lane loads its run from `rows` neighbouring rows. A
// swizzle moves whole granules, so the `sharing` lanes that store into one must be among those that store
// together.
static Layout staging_layout(const Chip *chip, int waves, TileSide inner, TileSide outer, int run, int rows,
                             int sharing) {
  int along = (int)gcd(inner.extent / run, chip->wave_size), across = waves * chip->wave_size / along;
  int near_along = (int)gcd(along, LINE_BYTES / GRANULE_BYTES), near_across = (int)gcd(across, sharing);
  Digits registers = {}, all = {};
  digits_push(&registers, run, inner.axis, 1);
  digits_push(&registers, rows, outer.axis, 1);
  digits_push(&registers, inner.extent / (run * along), inner.axis, run * along);
  digits_push(&registers, (int)ceil_div(outer.extent, (int64_t)rows * across), outer.axis, rows * across);
  digits_push(&all, near_along, inner.axis, run);
  digits_push(&all, near_across, outer.axis, rows);
  digits_push(&all, along / near_along, inner.axis, run * near_along);
  digits_push(&all, across / near_across, outer.axis, rows * near_across);
  return layout_of_threads(&registers, &all, chip->wave_size);
}

typedef struct {
  Layout layout;
  int cost;
} Staging;

// The fewest loads and stores. To transpose on the way, a lane stores along its rows. Lanes that overhang the
// tile cost a branch.
static Staging plan_staging(const Chip *chip, const Operand *operand, TileSide side, TileSide depth,
                            bool depth_is_strided, bool transposes) {
  enum { BRANCH_COST = 16 };
  TileSide inner = depth_is_strided ? side : depth, outer = depth_is_strided ? depth : side;
  int widest = GRANULE_BYTES / type_bytes(element_of(operand)->type),
      waves = digits_size(&operand->wanted.waves);
  Staging best = {.cost = INT32_MAX};
  for (int run = (int)gcd(widest, inner.extent); run >= 1; run /= 2)
    for (int rows = transposes ? (int)gcd(widest, outer.extent) : 1; rows >= 1; rows /= 2) {
      Layout layout = staging_layout(chip, waves, inner, outer, run, rows, transposes ? widest / rows : 1);
      int registers = digits_size(&layout.registers), stores = registers / (transposes ? rows : run);
      int cost = (registers / run) + stores +
                 (layout_extent(&layout, outer.axis) > outer.extent ? BRANCH_COST * stores : 0);
      if (cost < best.cost)
        best = (Staging){layout, cost};
    }
  return best;
}

// Lanes share a tile of 224 rows only in narrow pieces, and one of 256 in wide ones. So where LDS has room,
// `side` grows by rows that no product reads.
static Layout stage_with_padding(const Chip *chip, const Operand *operand, TileSide *side, TileSide depth,
                                 bool depth_is_strided, bool transposes) {
  Staging best = plan_staging(chip, operand, *side, depth, depth_is_strided, transposes);
  int spare_rows = operand->spare_bytes / (depth.extent * type_bytes(element_of(operand)->type));
  TileSide padded = {side->axis, (int)padded_rows(side->extent)};
  if (padded.extent == side->extent || padded.extent > side->extent + spare_rows)
    return best.layout;
  Staging wider = plan_staging(chip, operand, padded, depth, depth_is_strided, transposes);
  *side = wider.cost < best.cost ? padded : *side;
  return wider.cost < best.cost ? wider.layout : best.layout;
}

typedef struct {
  const BankRule *rules;
  Layout layout;
  int run; // 0 for no access
} Access;

// A swizzle is linear, so a few of a wave's accesses stand for them all.
static int conflict_cycles(const LdsLayout *lds, const void *accesses) {
  int cycles = 0;
  for (const Access *access = accesses; access->run; access++) {
    int count = digits_size(&access->layout.registers) / access->run, addresses[MAX_LANES];
    for (int sample = 0; sample < SAMPLED_ACCESSES; sample++) {
      int reg = sample * (count - 1) / (SAMPLED_ACCESSES - 1) * access->run;
      for (int lane = 0; lane < digits_size(&access->layout.lanes); lane++)
        addresses[lane] = lds_address(lds, layout_point(&access->layout, reg, lane, 0));
      cycles += count * bank_conflicts(access->rules, access->run * lds->element_bytes, addresses);
    }
  }
  return cycles;
}

static const char *why_not_transposed(const Chip *chip, const Tiling *tiling, const Operand *operand,
                                      const LdsLayout *as_in_memory) {
  Arena *arena = element_of(operand)->pool->arena;
  if (operand->is_raw)
    return operand->is_transposed ? nullptr : "its lanes widen it";
  if (as_in_memory->offsets.at[0].axis == operand->depth)
    return arena_printf(arena, "%c is contiguous", toupper(*axis_name(operand->depth)));
  if (!tiling->transposed_reads)
    return "transposed reads are off";
  if (!chip_transposed_read(chip, type_bits(element_of(operand)->type)))
    return arena_printf(arena, "%s has no transposed read for %s", chip->name,
                        type_text(arena, element_of(operand)->type));
  return mma_reads_lds(operand->mma) || plan_fetch(chip, as_in_memory, &operand->wanted, true, &(Layout){})
             ? nullptr
             : "a lane needs too few terms of the sum";
}

// Rows of one line load whole lines of memory, and their swizzle leaves a lane few distinct addresses to
// keep. An instruction that reads LDS by itself must also start at a panel's edge.
static LdsLayout panels_for(const Operand *operand, TileSide inner, TileSide outer) {
  int bytes = type_bytes(element_of(operand)->type), groups = 1;
  if (mma_reads_lds(operand->mma) && !operand->is_raw) {
    Digits sharing = digits_along(&operand->wanted.waves, inner.axis);
    groups = digits_size(&sharing) / waves_together(operand->mma, inner.axis, &operand->wanted.waves);
  }
  return lds_panels(inner, outer, (int)gcd(inner.extent / groups, LINE_BYTES / bytes), bytes);
}

Swizzle swizzle_between(const Chip *chip, LdsLayout lds, const Layout *stored, const Layout *fetched,
                        int run) {
  Access accesses[3] = {{chip->read_banks, *fetched, run}, {.rules = chip->write_banks}};
  if (stored->lanes.at[0].extent) {
    accesses[1].layout = layout_led_by(stored, lds.offsets.at[0].axis);
    accesses[1].run = lds_run(&lds, &accesses[1].layout);
  }
  lds_search_swizzle(&lds, conflict_cycles, accesses);
  return lds.swizzle;
}

static Swizzle choose_swizzle(const Chip *chip, const Mma *mma, OperandPlan plan) {
  if (mma_reads_lds(mma))
    return line_swizzle(lds_row_bytes(&plan.lds));
  Layout fetched;
  int run = plan_fetch(chip, &plan.lds, &plan.wanted, plan.transposed, &fetched);
  return swizzle_between(chip, plan.lds, &plan.staged, &fetched, run);
}

static OperandPlan plan_held(const Chip *chip, const Operand *operand) {
  Arena *arena = element_of(operand)->pool->arena;
  TileSide depth = {operand->depth, layout_extent(&operand->wanted, operand->depth)};
  OperandPlan plan = {.lds = panels_for(operand, depth, (TileSide){operand->side, operand->held_rows}),
                      .wanted = operand->wanted,
                      .loading = arena_printf(arena, "%s: computed once, and held in LDS", operand->name),
                      .reading = arena_printf(arena, "%s: read plainly, because it is held", operand->name)};
  plan.lds.swizzle = choose_swizzle(chip, operand->mma, plan);
  return plan;
}

OperandPlan plan_operand(const Chip *chip, const Tiling *tiling, const Operand *operand) {
  if (operand->held_rows)
    return plan_held(chip, operand);
  Arena *arena = element_of(operand)->pool->arena;
  TileSide side = {operand->side, layout_extent(&operand->wanted, operand->side)};
  TileSide depth = {operand->depth, layout_extent(&operand->wanted, operand->depth)};
  const Expr *read =
      main_read(expr_find_all(element_of(operand), EXPR_READ), USES(side.axis) | USES(depth.axis));
  bool depth_is_strided = read && runs_along(read->index, side.axis, depth.axis);
  TileSide inner = depth_is_strided ? side : depth, outer = depth_is_strided ? depth : side;

  OperandPlan plan = {.lds = panels_for(operand, inner, outer), .wanted = operand->wanted};
  const char *why_plain = why_not_transposed(chip, tiling, operand, &plan.lds), *why_staged;
  plan.transposed = !why_plain && !operand->is_raw; // of a raw one, `wanted` is what is fetched
  Tiling copying = *tiling;
  if (operand->is_small)
    copying.direct = smaller(copying.direct, 1);
  plan.direct_bytes = plan_direct_for_all(chip, &copying, operand->elements, inner, outer, &why_staged);
  bool must_transpose = depth_is_strided && !plan.transposed && !operand->is_raw;
  if (must_transpose && plan.direct_bytes && mma_reads_lds(operand->mma)) {
    plan.direct_bytes = 0;
    why_staged = "the instruction cannot gather its elements";
  }
  bool transposes_on_the_way = must_transpose && !plan.direct_bytes;
  if (!plan.direct_bytes) {
    plan.staged = stage_with_padding(chip, operand, &side, depth, depth_is_strided, transposes_on_the_way);
    plan.lds = depth_is_strided && !must_transpose ? panels_for(operand, side, depth)
                                                   : panels_for(operand, depth, side);
  }
  if (operand->is_raw)
    plan.wanted = layout_led_by(&plan.wanted, inner.axis);
  if (!operand->is_table)
    plan.lds.swizzle = choose_swizzle(chip, operand->mma, plan);

  plan.reading = why_plain ? arena_printf(arena, "%s: read plainly, because %s", operand->name, why_plain)
                           : arena_printf(arena, "%s: read transposed from LDS", operand->name);
  const char *transposed = transposes_on_the_way ? " and transposed" : "";
  if (plan.direct_bytes)
    plan.loading = arena_printf(arena, "%s: loaded straight into LDS, %d bytes a lane", operand->name,
                                plan.direct_bytes);
  else
    plan.loading = arena_printf(arena, "%s: loaded%s through registers, because %s", operand->name,
                                transposed, why_staged);
  return plan;
}
