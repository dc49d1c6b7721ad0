// Picks a GEMM's configuration: the one with the least estimated time. No size is known by name. The
// candidates are walked from the outside in: instruction, tile, waves, step along K, slots, and split.
#include "transforms/gridwise/tiling.h"

#include "support/numbers.h"
#include "transforms/gridwise/gemm_time.h"
#include "transforms/gridwise/late.h"

#include <math.h>

enum {
  MMA_SIZE = 16, // for one wave; it reaches a higher clock than 32 does
  MAX_SUMS_OF_FOUR_WAVES = 128 * 128,
  MAX_SIDE = 288,
  NARROW = 128,
  MAX_ROW_BYTES = 2048,
  MAX_SPLIT = 64,
  MAX_GROUPS = 3, // of waves that issue an instruction together, beside a producer
};

// As many waves as keep the matrix units fed. A wave that reads its own operands takes a tile as square as
// can be. An instruction that reads them for several waves is best at its longest.
static bool share_among_waves(const Chip *chip, const Mma *mma, int64_t siblings, Tiling *t) {
  int64_t side = mma->form->side, sums = t->m * t->n * siblings,
          waves = sums > MAX_SUMS_OF_FOUR_WAVES ? 2 * chip->simds : chip->simds;
  bool has_registers_for_more = wave_register_budget(chip, 2 * waves) >= MAX_VECTOR_REGISTERS;
  if (sums > 2 * MAX_SUMS_OF_FOUR_WAVES && has_registers_for_more)
    waves *= 2;
  t->m_waves = t->n_waves = t->j_waves = 1;
  if (mma_is_for_group(mma)) {
    int64_t groups = t->m / mma->size, each = groups > MAX_GROUPS ? 2 : 1; // tiles of the instruction
    t->m_waves = groups / each * mma->form->waves;
    return t->m % mma->size == 0 && groups <= MAX_GROUPS + 1 && each * t->n * siblings <= mma->form->longest;
  }
  while (tiling_waves(t) < waves && larger(t->m / t->m_waves, t->n / t->n_waves) > side) {
    int64_t m = t->m / t->m_waves, n = t->n / t->n_waves;
    bool halves_m = m % (2 * side) == 0 && (m > n * siblings || n % (2 * side));
    if (halves_m)
      t->m_waves *= 2;
    else
      t->n_waves *= 2;
  }
  return t->m % (t->m_waves * side) == 0 && t->n % (t->n_waves * side) == 0;
}

// Each group takes its own columns, and all the rows in one instruction.
static bool share_columns(const Mma *mma, int64_t siblings, Tiling *t) {
  t->m_waves = t->j_waves = 1;
  t->n_waves = t->n / mma->size * mma->form->waves;
  return t->n % mma->size == 0 && t->n / mma->size <= MAX_GROUPS + 1 && t->m * siblings <= mma->form->longest;
}

// Waves that share an operand would each widen it. So they lie along its side, as far as they can.
static bool share_widening(const Chip *chip, const Mma *mma, int64_t siblings, RegionName widened,
                           Tiling *t) {
  if (mma_is_for_group(mma))
    return widened == REGION_B && share_columns(mma, siblings, t);
  if (!share_among_waves(chip, mma, siblings, t))
    return false;
  int64_t *own = widened == REGION_B ? &t->n_waves : &t->m_waves,
          *other = widened == REGION_B ? &t->m_waves : &t->n_waves;
  int64_t tile = widened == REGION_B ? t->n : t->m, before = *own;
  for (; *other > 1 && tile % (2 * *own * mma->form->side) == 0; *other /= 2)
    *own *= 2;
  return *own > before;
}

typedef struct {
  const Chip *chip;
  const Kernel *gemm;
  GemmTraits traits;
  Source elements[2], words[2]; // the two ways in which A and B might be loaded
  int schedule;
  int block; // of the scales of its sums, or 0
  bool has_norm, sums_an_operand, may_split;
  Config best;
  double least;
} Search;

// 1, 2, 3, 4, 6, 8, 12 and so on.
static int64_t next_split(int64_t split) {
  return split + larger(1, round_up_to_power_of_two(split + 1) / 4);
}

static void try_splits(Search *s, const Mma *mma, const Tiling *t) {
  Candidate candidate = {.chip = s->chip, .gemm = s->gemm, .mma = mma, .tiling = t};
  for (RegionName region = REGION_A; region <= REGION_B; region++)
    candidate.sources[region] =
        late_codes(s->chip, s->gemm, region, t) ? s->words[region] : s->elements[region];
  bool may_split = s->may_split && !s->has_norm;
  int64_t most = may_split ? smaller(MAX_SPLIT, ceil_div(s->gemm->extents.of[AXIS_K], t->k)) : 1;
  for (int64_t split = 1; split <= most; split = next_split(split)) {
    double cycles = estimated_cycles(&candidate, &s->traits, split);
    bool is_first = !s->best.split;
    if (cycles < s->least || is_first) {
      s->least = cycles;
      s->best = (Config){.tiling = *t, .split = split};
    }
  }
}

// A direct load into the only slot cannot overlap the products, and one through registers has no use for a
// third.
static bool has_useful_slots(const Tiling *t) { return t->direct ? t->slots > 1 : t->slots <= 2; }

static void try_slots(Search *s, const Mma *mma, Tiling t) {
  const Chip *chip = s->chip;
  for (int slots = chip->max_slots; slots >= 1; slots--) {
    t.slots = slots;
    apply_schedule(&t, chip, s->schedule);
    bool fits = tiling_lds_bytes(chip, s->gemm, &t) <= chip->lds_bytes;
    bool is_wanted = s->schedule || has_useful_slots(&t);
    if (fits && is_wanted && !(t.holds_a && held_fault(chip, s->gemm, &t)))
      try_splits(s, mma, &t);
  }
}

// For an instruction that reads LDS, a row of more than a line would only cost slots, unless its waves have
// other work between their products.
static int64_t deepest_step(const Search *s, const Mma *mma, const Tiling *t) {
  int64_t longest_row = mma_reads_lds(mma) ? LINE_BYTES : MAX_ROW_BYTES;
  int64_t deepest = longest_row * 8 / type_bits(s->gemm->regions[REGION_A]->type);
  if (s->words[REGION_B].is_late)
    deepest *= mma_reads_lds(mma) ? 4 : 2;
  else if (mma_sums_coarsely(mma) && s->gemm->extents.of[AXIS_S] == 1)
    deepest *= 2;
  return s->block ? smaller(deepest, s->block * t->k_waves) : deepest;
}

static void try_steps(Search *s, const Mma *mma, Tiling t) {
  for (t.k = mma->depth * t.k_waves; t.k <= deepest_step(s, mma, &t); t.k *= 2)
    try_slots(s, mma, t);
}

// With few rows, a tile may have too few squares for its waves, and A may be short enough to hold.
static void try_waves(Search *s, const Mma *mma, Tiling t) {
  bool has_few_rows = s->gemm->extents.of[AXIS_M] <= t.m && t.m <= MAX_FEW_ROWS && !mma_is_for_group(mma);
  bool is_free = has_few_rows && !s->schedule;
  bool may_hold = s->has_norm || (is_free && t.m == MMA_SIZE && !has_exponents(s->gemm));
  int64_t most_waves = is_free && !s->sums_an_operand ? 2 * s->chip->simds : tiling_waves(&t);
  for (; tiling_waves(&t) <= most_waves; t.k_waves *= 2) {
    t.holds_a = false;
    if (!s->has_norm)
      try_steps(s, mma, t);
    t.holds_a = true;
    if (may_hold)
      try_steps(s, mma, t);
  }
}

static Tiling tile_of(const Search *s, const Mma *mma, int64_t m, int64_t n) {
  return (Tiling){.m = m,
                  .n = n,
                  .j = 1,
                  .mma_size = mma->size,
                  .mma_depth = mma->depth,
                  .raster = s->chip->raster,
                  .k_waves = 1};
}

static void try_tile(Search *s, const Mma *mma, int64_t m, int64_t n) {
  const Chip *chip = s->chip;
  Tiling t = tile_of(s, mma, m, n);
  int64_t siblings = s->gemm->extents.of[AXIS_S];
  bool fills_most_rows = !mma_is_for_group(mma) || 2 * s->gemm->extents.of[AXIS_M] > mma->size;
  if (fills_most_rows && share_among_waves(chip, mma, siblings, &t))
    try_waves(s, mma, t);
  for (RegionName region = REGION_A; region <= REGION_B && !has_exponents(s->gemm); region++)
    if (s->words[region].is_late && share_widening(chip, mma, siblings, region, &t))
      try_waves(s, mma, t);
}

static int next_side(int side, int step) { return side + (int)smaller(side, step); }

static void try_tiles(Search *s, const Mma *mma) {
  const int64_t *size = s->gemm->extents.of;
  int step = s->chip->tile_step, finest = size[AXIS_S] > 1 || mma->size > MMA_SIZE ? step / 2 : step;
  int most_rows = size[AXIS_N] <= NARROW ? MAX_TILE_ROWS : MAX_SIDE;
  for (int m = MMA_SIZE; m <= most_rows; m = next_side(m, step))
    for (int n = MMA_SIZE; n * size[AXIS_S] <= (m > MAX_SIDE ? NARROW : MAX_SIDE); n = next_side(n, finest))
      try_tile(s, mma, m, n);
}

// A group's instruction has 64 rows, but almost any count of columns. So where 130 rows would fill a tile of
// 192 badly, the operands change places, and the rows take 144 of those columns.
static void try_fitted_rows(Search *s, const Mma *mma) {
  const int64_t *size = s->gemm->extents.of;
  bool has_fixed_rows = size[AXIS_M] >= s->gemm->most.of[AXIS_M];
  bool may_change_places = size[AXIS_S] == 1 || s->words[REGION_B].is_late;
  if (!has_fixed_rows || !may_change_places || size[AXIS_M] <= MAX_FEW_ROWS || size[AXIS_M] > MAX_TILE_ROWS)
    return;
  int64_t fewest = ceil_div(size[AXIS_M] * size[AXIS_S], mma->form->longest);
  for (int64_t tiles = fewest; tiles <= fewest + 1; tiles++) {
    int64_t m = round_up(ceil_div(size[AXIS_M], tiles), mma->form->side);
    for (int64_t n = mma->size; m % mma->size && n <= MAX_SIDE; n += mma->size) {
      Tiling t = tile_of(s, mma, m, n);
      if (share_columns(mma, size[AXIS_S], &t))
        try_waves(s, mma, t);
    }
  }
}

Config choose_gemm_config(const Chip *chip, const Kernel *gemm, int schedule, bool may_split) {
  Search search = {.chip = chip,
                   .gemm = gemm,
                   .traits = traits_of(gemm),
                   .schedule = schedule,
                   .block = scales_sums(gemm) ? scale_block(gemm) : 0,
                   .has_norm = has_norm(gemm),
                   .sums_an_operand = sums_an_operand(gemm),
                   .may_split = may_split,
                   .least = INFINITY};
  for (RegionName region = REGION_A; region <= REGION_B; region++) {
    search.elements[region] = source_of_elements(gemm, region);
    search.words[region] = source_of_words(gemm, region);
  }
  // With codes, the small instruction skips half its work only up to 8 rows.
  bool has_rows_for_larger =
      gemm->extents.of[AXIS_M] > (search.words[REGION_B].is_late ? MMA_SIZE / 2 : MMA_SIZE);
  for (int size = MMA_SIZE; size <= chip_largest_mma(chip); size *= 2) {
    const Mma *mma = best_mma(chip, gemm->regions[REGION_A], gemm->regions[REGION_B], size, search.block);
    if (!mma_suits(chip, gemm, mma))
      continue;
    if (size == MMA_SIZE || (mma_is_for_group(mma) && has_rows_for_larger))
      try_tiles(&search, mma);
    if (mma_is_for_group(mma))
      try_fitted_rows(&search, mma);
  }
  return search.best;
}
