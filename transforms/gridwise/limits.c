// What a tiling needs of LDS and registers, and how it is cut down to what a chip has.
#include "transforms/gridwise/tiling.h"

#include "support/numbers.h"
#include "transforms/gridwise/late.h"

void apply_schedule(Tiling *tiling, const Chip *chip, int schedule) {
  if (schedule == SCHEDULE_FREE) {
    // Narrower copies cost more instructions than going through registers does.
    tiling->direct = chip->direct_copy_bytes[0] >= GRANULE_BYTES ? GRANULE_BYTES : 0;
    return;
  }
  int narrowest = 0;
  for (const int *bytes = chip->direct_copy_bytes; *bytes; bytes++)
    narrowest = *bytes;
  bool is_direct = schedule > LAST_STAGED_SCHEDULE;
  tiling->direct = is_direct ? narrowest : 0;
  tiling->slots = is_direct ? schedule - LAST_STAGED_SCHEDULE : schedule;
}

const Mma *best_mma(const Chip *chip, const Expr *a, const Expr *b, int64_t size, int64_t depth) {
  const char *a_type = type_text(a->pool->arena, a->type), *b_type = type_text(a->pool->arena, b->type);
  for (const Mma *mma = chip->mmas; mma->size; mma++)
    if (mma->size == size && depth % mma->depth == 0 && mma_takes(mma, a_type, b_type))
      return mma;
  return nullptr;
}

int64_t tiling_waves(const Tiling *tiling) {
  return tiling->m_waves * tiling->n_waves * tiling->j_waves * tiling->k_waves;
}

int64_t kernel_waves(const Kernel *gridwise) {
  if (has_products(gridwise)) {
    Tiling tiling = tiling_of(gridwise->tiling);
    return tiling_waves(&tiling);
  }
  Layout layout = layout_of(gridwise->tiling);
  return digits_size(&layout.waves);
}

// What is held must fit at any sizes.
static int64_t most_along(const Kernel *kernel, Axis axis) {
  return larger(kernel->extents.of[axis], kernel->most.of[axis]);
}

int64_t held_rows(const Kernel *gemm, const Tiling *t) {
  return smaller(t->m, round_up_to_power_of_two(most_along(gemm, AXIS_M)));
}

int64_t held_elements(const Kernel *gemm, const Tiling *t) {
  return held_rows(gemm, t) * round_up(most_along(gemm, AXIS_K), t->k);
}

int64_t wave_register_budget(const Chip *chip, int64_t waves) {
  return smaller(chip->lane_registers, chip->registers / ceil_div(waves, chip->simds));
}

int64_t consumer_registers(const Chip *chip, int64_t waves) {
  enum { PRODUCER_REGISTERS = 32 };
  return smaller(chip->lane_registers, (chip->registers - PRODUCER_REGISTERS) / ceil_div(waves, chip->simds));
}

// The assembler tries each instruction with the registers that a wave has at its launch, before the producer
// gives up its own.
bool fits_beside_producer(const Chip *chip, const Mma *mma, int64_t waves, int64_t sums) {
  enum { LEAST_SPARE = 28 };
  int64_t at_once = smaller(sums, mma->form->longest * mma->size / (mma->form->waves * chip->wave_size));
  return at_once + LEAST_SPARE <= wave_register_budget(chip, waves + chip->producer_waves) / 8 * 8;
}

static int64_t ring_bytes(const Chip *chip, const Expr *operand, int64_t elements) {
  return round_up(elements * type_bytes(operand->type), chip->ring_alignment);
}

int64_t exponent_rows(const Chip *chip, const Tiling *t, int64_t rows) {
  int64_t round = tiling_waves(t) * chip->wave_size * BANK_BYTES,
          bytes = rows * larger(t->k / EXPONENT_BLOCK, 1);
  return bytes < round && round % bytes == 0 ? rows * (round / bytes) : rows;
}

static int64_t exponent_bytes(const Chip *chip, const Kernel *gemm, RegionName region, const Tiling *t) {
  int64_t rows = region == REGION_A ? exponent_rows(chip, t, t->m)
                                    : exponent_rows(chip, t, t->n) * gemm->extents.of[AXIS_S];
  return ring_bytes(chip, gemm->scales[region], t->slots * rows * t->k / EXPONENT_BLOCK);
}

// A table has a ring of its own, and so may exponents.
static int64_t operand_bytes(const Chip *chip, const Kernel *kernel, RegionName region, const Tiling *t,
                             int64_t elements) {
  const Codes *codes = late_codes(chip, kernel, region, t);
  int64_t besides = has_exponents(kernel) ? exponent_bytes(chip, kernel, region, t) : 0;
  if (!codes)
    return ring_bytes(chip, kernel->regions[region], elements) + besides;
  if (codes->table)
    besides += ring_bytes(chip, codes->table, table_entries(codes));
  return ring_bytes(chip, codes->words[0], elements / codes->elements * codes->word_count) + besides;
}

// The waves that share a row of a held A reduce it through a word or two for each lane.
static int64_t bytes_for_a(const Chip *chip, const Kernel *gemm, const Tiling *t) {
  if (!t->holds_a)
    return operand_bytes(chip, gemm, REGION_A, t, t->slots * t->m * t->k);
  int64_t scratch = tiling_waves(t) * chip->wave_size * (int64_t)sizeof(int64_t);
  return ring_bytes(chip, gemm->regions[REGION_A], held_elements(gemm, t)) + scratch;
}

int64_t tiling_lds_bytes(const Chip *chip, const Kernel *kernel, const Tiling *t) {
  if (!is_chain(kernel))
    return bytes_for_a(chip, kernel, t) +
           operand_bytes(chip, kernel, REGION_B, t, t->slots * kernel->extents.of[AXIS_S] * t->n * t->k);
  return operand_bytes(chip, kernel, REGION_B, t, t->slots * t->j * t->k) +
         operand_bytes(chip, kernel, REGION_V, t, t->slots * t->j * t->n) +
         (t->queries_in_lds ? ring_bytes(chip, kernel->regions[REGION_A], t->m * t->k) : 0);
}

int64_t padded_rows(int64_t rows) {
  enum { ROUND_SIDE = 64 };
  return rows < ROUND_SIDE ? rows : round_up(rows, ROUND_SIDE);
}

// An instruction that reads LDS by itself is told where each panel starts, and takes no padding.
int64_t tiling_spare_lds_bytes(const Chip *chip, const Kernel *kernel, const Tiling *t, const Mma *mma) {
  int64_t needed = tiling_lds_bytes(chip, kernel, t), together = chip_unit_lds_bytes(chip) / needed;
  if (needed > chip->lds_bytes || mma_reads_lds(mma))
    return 0;
  return smaller(chip_unit_lds_bytes(chip) / together, chip->lds_bytes) - needed;
}

void fit_heads(const Chip *chip, const Kernel *attention, Tiling *t) {
  int64_t values = attention->extents.of[AXIS_N], sums = wave_register_budget(chip, tiling_waves(t)) / 2;
  int64_t side =
      best_mma(chip, attention->regions[REGION_A], attention->regions[REGION_B], t->mma_size, 0)->form->side;
  t->k = round_up(attention->extents.of[AXIS_K], t->mma_depth);
  t->n = round_up(values, side);
  for (int64_t pieces = 2; t->n > side && (t->n * t->m / (t->m_waves * chip->wave_size) > sums ||
                                           tiling_lds_bytes(chip, attention, t) > chip->lds_bytes);
       pieces++)
    t->n = round_up(ceil_div(values, pieces), side);
}

// Any number of waves can lie along m.
bool fit_to_waves(const Chip *chip, const Kernel *kernel, int64_t waves, Tiling *t) {
  if (tiling_waves(t) == waves)
    return true;
  t->m = t->m / t->m_waves * waves;
  t->n /= t->n_waves;
  t->j /= t->j_waves;
  t->k /= t->k_waves;
  t->m_waves = waves;
  t->n_waves = t->j_waves = t->k_waves = 1;
  t->holds_a = has_norm(kernel);
  if (!tiling_fault(chip, kernel, t))
    return true;
  t->m = waves *
         best_mma(chip, kernel->regions[REGION_A], kernel->regions[REGION_B], t->mma_size, 0)->form->side;
  t->slots = 1;
  t->queries_in_lds = false;
  if (is_chain(kernel))
    fit_heads(chip, kernel, t);
  else
    t->k = t->mma_depth;
  return !tiling_fault(chip, kernel, t);
}

int64_t walked_tiles(const Kernel *kernel, const Tiling *t) {
  int64_t rows = kernel->reduced & USES(AXIS_M) ? ceil_div(kernel->extents.of[AXIS_M], t->m) : 1;
  return kernel->reduced & USES(AXIS_N) ? rows * ceil_div(kernel->extents.of[AXIS_N], t->n) : rows;
}
