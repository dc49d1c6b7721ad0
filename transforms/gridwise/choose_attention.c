// Picks an attention's configuration. Waves share out the queries while there are enough to fill the chip,
// then the keys; and when a whole launch is still too small, workgroups share out the keys too.
#include "transforms/gridwise/tiling.h"

#include "support/numbers.h"

enum {
  KEYS_PER_STEP = 64,
  MIN_KEYS_PER_WAVE = 32, // so that the second product has its full depth
  MAX_WAVES = 8,
  WORKING_REGISTERS = 112, // scores, weights, fragments and addresses
  MAX_VECTOR_REGISTERS = 256,
  MIN_TILES_TO_SPLIT = 8, // fewer take less time than the launch that would combine them
  MAX_SPLIT = 128,
};

// Q and the sums stay in registers throughout.
static int64_t resident_registers(const Chip *chip, const Kernel *attention, int64_t queries) {
  const int64_t *size = attention->extents.of;
  return queries * ((size[AXIS_K] * type_bytes(attention->parts[PART_A]->type) / 4) + size[AXIS_N]) /
         chip->wave_size;
}

static int64_t workgroups_of(const Kernel *attention, const Tiling *t) {
  const int64_t *size = attention->extents.of;
  return size[AXIS_G] * ceil_div(size[AXIS_M], t->m) * ceil_div(size[AXIS_N], t->n);
}

// The instruction that pads the head least, and among those the best.
static const Mma *first_product(const Chip *chip, const Kernel *attention, int64_t size) {
  const Expr *q = attention->parts[PART_A], *k = attention->parts[PART_B];
  const Mma *best = best_mma(chip, q, k, size, 0);
  for (const Mma *mma = best; (mma = best_mma(chip, q, k, size, mma->depth / 2));)
    if (ceil_div(attention->extents.of[AXIS_K], mma->depth) * mma->cycles <
        ceil_div(attention->extents.of[AXIS_K], best->depth) * best->cycles)
      best = mma;
  return best;
}

// Gives up, in this order: keys of a step, waves along the keys, the second slot. Cutting the values is last,
// since each piece computes the scores again.
static void shrink_to_fit(const Chip *chip, const Kernel *attention, Tiling *t, bool slots_are_free) {
  t->k = round_up(attention->extents.of[AXIS_K], t->mma_depth);
  t->n = round_up(attention->extents.of[AXIS_N], t->mma_size);
  while (tiling_lds_bytes(attention, t) > chip->lds_bytes) {
    int64_t each = t->j / t->j_waves;
    if (slots_are_free && t->slots > 1 && (!t->direct || (t->j_waves == 1 && each == t->mma_size))) {
      t->slots = 1;
      continue;
    }
    if (each <= MIN_KEYS_PER_WAVE && t->j_waves > 1)
      t->j_waves /= 2;
    else if (each == t->mma_size)
      break;
    t->j /= 2;
  }
  fit_heads(chip, attention, t);
}

Config choose_attention_config(const Chip *chip, const Kernel *attention, int schedule, int split) {
  const int64_t *size = attention->extents.of;
  bool wide = size[AXIS_M] >= 64 && size[AXIS_G] * size[AXIS_M] >= (int64_t)32 * chip->compute_units &&
              resident_registers(chip, attention, 32) + WORKING_REGISTERS <= MAX_VECTOR_REGISTERS;
  const Mma *mma = first_product(chip, attention, wide ? 32 : 16);
  Tiling t = {.n = size[AXIS_N],
              .n_waves = 1,
              .mma_size = mma->size,
              .mma_depth = mma->depth,
              .slots = 2,
              .band = DEFAULT_BAND};
  apply_schedule(&t, chip, schedule);

  bool roomy = resident_registers(chip, attention, mma->size) + WORKING_REGISTERS <=
               wave_register_budget(chip, MAX_WAVES);
  t.m_waves =
      smaller(roomy ? MAX_WAVES : chip->simds, round_up_to_power_of_two(ceil_div(size[AXIS_M], mma->size)));
  // A few queries must not read the keys twice, so their tile is never cut.
  for (t.m = t.m_waves * mma->size;
       t.m_waves > chip->simds && workgroups_of(attention, &t) < chip->compute_units; t.m /= 2)
    t.m_waves /= 2;
  t.j_waves = larger(1, smaller(chip->simds / t.m_waves,
                                round_up_to_power_of_two(ceil_div(size[AXIS_J], MIN_KEYS_PER_WAVE))));
  t.j = larger(t.j_waves * MIN_KEYS_PER_WAVE, smaller(KEYS_PER_STEP, round_up_to_power_of_two(size[AXIS_J])));
  shrink_to_fit(chip, attention, &t, schedule == SCHEDULE_FREE);

  int64_t tiles = ceil_div(size[AXIS_J], t.j),
          wanted = ceil_div(chip->compute_units, workgroups_of(attention, &t));
  bool few_queries = size[AXIS_M] <= t.m || tiles >= MIN_TILES_TO_SPLIT * wanted;
  return (Config){t, split                                        ? split
                     : few_queries && tiles >= MIN_TILES_TO_SPLIT ? smaller(smaller(wanted, tiles), MAX_SPLIT)
                                                                  : 1};
}
