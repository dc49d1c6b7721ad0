// Picks an attention's configuration. Waves share out the queries while there are enough to fill the chip,
// then the keys; and when a whole launch is still too small, workgroups share out the keys too.
#include "transforms/gridwise/tiling.h"

#include "support/numbers.h"
#include "transforms/gridwise/cycles.h"

#include <math.h>

enum {
  SMALL_MMA = 16,
  MIN_WIDE_QUERIES = 64,
  KEYS_PER_STEP = 64,
  MIN_KEYS_PER_WAVE = 32, // so that the second product has its full depth
  MAX_WAVES = 8,
  MIN_STEPS_FOR_MAX_WAVES = 4,
  WORKING_REGISTERS = 112, // scores, weights, fragments and addresses
  MERGING_REGISTERS = 8,   // more, where the waves share out the keys

  MIN_TILES_TO_SPLIT = 8, // fewer take less time than the launch that would combine them
  MAX_SPLIT = 128,
  OPERATIONS_PER_SCORE = 8,
  DEEP_SLOTS = 3,
  MAX_GROUP_KEYS = 128,
  KEY_STEP = 16,
  SHORT_HEAD = 96,
  SHORT_SEQUENCE = 2048,
  OTHER_GROUP_REGISTERS = 24,
};

static int64_t query_words(const Kernel *attention, const Mma *mma) {
  return attention->extents.of[AXIS_K] * type_bytes(attention->regions[REGION_A]->type) / 4 * mma_copies(mma);
}

// Q and the sums stay in registers throughout.
static int64_t resident_registers(const Chip *chip, const Kernel *attention, const Mma *mma) {
  return mma->form->side * (query_words(attention, mma) + attention->extents.of[AXIS_N]) / chip->wave_size;
}

static int64_t workgroups_of(const Kernel *attention, const Tiling *t) {
  const int64_t *size = attention->extents.of;
  return size[AXIS_G] * ceil_div(size[AXIS_M], t->m) * ceil_div(size[AXIS_N], t->n);
}

static bool is_causal(const Kernel *attention) {
  return attention->regions[REGION_LAST_KEY]->uses & USES(AXIS_M);
}

// The instruction that pads the head least, and among those the best.
static const Mma *first_product(const Chip *chip, const Kernel *attention, int64_t size) {
  const Expr *q = attention->regions[REGION_A], *k = attention->regions[REGION_B];
  const Mma *best = best_mma(chip, q, k, size, 0);
  for (const Mma *mma = best; (mma = best_mma(chip, q, k, size, mma->depth / 2));)
    if (ceil_div(attention->extents.of[AXIS_K], mma->depth) * mma->cycles <
        ceil_div(attention->extents.of[AXIS_K], best->depth) * best->cycles)
      best = mma;
  return best;
}

// The largest instruction, if there are queries enough to fill the chip with it and room for their sums.
static const Mma *choose_product(const Chip *chip, const Kernel *attention) {
  const int64_t *size = attention->extents.of;
  const Mma *large =
      best_mma(chip, attention->regions[REGION_A], attention->regions[REGION_B], chip_largest_mma(chip), 0);
  bool wide = mma_suits(chip, attention, large) && size[AXIS_M] >= MIN_WIDE_QUERIES &&
              size[AXIS_G] * size[AXIS_M] >= (int64_t)large->form->side * chip->compute_units &&
              (mma_reads_lds(large) ||
               resident_registers(chip, attention, large) + WORKING_REGISTERS <= MAX_VECTOR_REGISTERS);
  return first_product(chip, attention, wide ? large->size : SMALL_MMA);
}

static bool fits_any_values(const Chip *chip, const Kernel *attention, const Mma *mma, Tiling t) {
  t.n = mma->form->side;
  return tiling_lds_bytes(chip, attention, &t) <= chip->lds_bytes;
}

// Long heads leave LDS room for fewer queries, or for none.
static void fit_queries(const Chip *chip, const Kernel *attention, const Mma *mma, Tiling *t) {
  while (t->queries_in_lds && !fits_any_values(chip, attention, mma, *t))
    if (t->m_waves > 1) {
      t->m_waves /= 2;
      t->m /= 2;
    } else {
      t->queries_in_lds = false;
    }
}

// Gives up, in this order: keys of a step, waves along the keys, the second slot. Cutting the values is last,
// since each piece computes the scores again.
static void fit_in_lds(const Chip *chip, const Kernel *attention, const Mma *mma, Tiling *t,
                       bool slots_are_free) {
  int64_t side = mma->form->side;
  t->k = round_up(attention->extents.of[AXIS_K], t->mma_depth);
  t->n = round_up(attention->extents.of[AXIS_N], side);
  while (tiling_lds_bytes(chip, attention, t) > chip->lds_bytes) {
    int64_t each = t->j / t->j_waves;
    if (slots_are_free && t->slots > 1 && (!t->direct || (t->j_waves == 1 && each == side))) {
      t->slots = 1;
      continue;
    }
    if (each <= MIN_KEYS_PER_WAVE && t->j_waves > 1)
      t->j_waves /= 2;
    else if (each == side)
      break;
    t->j = mma_reads_lds(mma) ? t->j - side : round_up(t->j / 2, side * t->j_waves);
  }
  if (!mma_is_for_group(mma))
    fit_queries(chip, attention, mma, t);
  fit_heads(chip, attention, t);
}

// With two slots, nothing is in flight from the arrival of a tile until the next load starts. That matters
// where memory sets the pace, or where a producer runs ahead; and two waves on a SIMD in a ping-pong hold a
// slot for longer. Half as many keys a step may make the room.
static void deepen(const Chip *chip, const Kernel *attention, const Mma *mma, Tiling *t) {
  const Expr *v = attention->regions[REGION_V];
  Tiling deeper = *t;
  bool plays_ping_pong = t->m_waves == 2 * chip->simds && !chip->is_reassembled;
  deeper.slots = plays_ping_pong ? DEEP_SLOTS + 1 : DEEP_SLOTS;
  int64_t half = t->j / t->j_waves / 2;
  if (t->j_waves > 1 && 2 * tiling_lds_bytes(chip, attention, &deeper) > chip->lds_bytes &&
      half % mma->form->side == 0 && best_mma(chip, v, v, mma->size, half))
    deeper.j /= 2;
  if (t->direct && (t->j_waves > 1 || mma_reads_lds(mma) || plays_ping_pong) &&
      tiling_lds_bytes(chip, attention, &deeper) <= chip->lds_bytes)
    *t = deeper;
}

// Many queries have many partial results, which take time to combine.
static int64_t fastest_split(const Chip *chip, const Kernel *attention, const Mma *mma, const Tiling *t,
                             int64_t most) {
  double scores = (double)t->m * (double)attention->extents.of[AXIS_J];
  double whole = scores * (((double)(t->k + t->n) / matrix_pace(chip, mma)) +
                           (OPERATIONS_PER_SCORE / vector_lanes(chip)));
  double part_bytes = (double)(t->m * t->n) * sizeof(float), least = whole;
  int64_t best = 1;
  for (int64_t split = 2; split <= most; split++) {
    double by_last = chip->arrival_cycles + ((double)split * part_bytes / FOLLOWER_BYTES_PER_CYCLE);
    double cycles = (whole / (double)split) + (2 * LOAD_LATENCY) + fmin(by_last, chip->launch_cycles);
    if (cycles < least) {
      least = cycles;
      best = split;
    }
  }
  return best;
}

// A finer split than `split`, if that takes much off the busiest compute unit.
static int64_t evened_split(const Chip *chip, int64_t workgroups, int64_t split) {
  enum { EVEN_PERCENT = 85 };
  int64_t units = chip->compute_units;
  for (int64_t finer = split; finer * workgroups <= chip->evening_rounds * units; finer++)
    if (100 * finer * workgroups >= EVEN_PERCENT * round_up(finer * workgroups, units))
      return finer;
  return split;
}

// Every compute unit gets as many workgroups as any other, or the last would run alone.
static int64_t choose_split(const Chip *chip, const Kernel *attention, const Mma *mma, const Tiling *t) {
  int64_t tiles = ceil_div(attention->extents.of[AXIS_J], t->j), workgroups = workgroups_of(attention, t);
  int64_t wanted = larger(1, chip->compute_units / workgroups);
  if (attention->extents.of[AXIS_M] > t->m)
    return fastest_split(chip, attention, mma, t, smaller(smaller(wanted, tiles), MAX_SPLIT));
  bool shares = 2 * tiling_lds_bytes(chip, attention, t) <= chip_unit_lds_bytes(chip);
  if (shares && workgroups < chip->compute_units && wanted * workgroups * 10 < chip->compute_units * 8)
    wanted = 2 * chip->compute_units / workgroups;
  wanted = evened_split(chip, workgroups, wanted);
  return tiles >= MIN_TILES_TO_SPLIT ? smaller(smaller(wanted, tiles), MAX_SPLIT) : 1;
}

// For the next tiles of K and V, on their way into LDS.
static int64_t staged_registers(const Chip *chip, const Kernel *attention, const Tiling *t) {
  int64_t key_bytes = (attention->extents.of[AXIS_K] * type_bytes(attention->regions[REGION_B]->type)) +
                      (t->n * type_bytes(attention->regions[REGION_V]->type));
  return t->j * key_bytes / 4 / (tiling_waves(t) * chip->wave_size);
}

// Waves that read their own operands hold their queries, and share out the keys if the queries are few.
static void share_among_waves(const Chip *chip, const Kernel *attention, const Mma *mma, Tiling *t) {
  const int64_t *size = attention->extents.of;
  int64_t side = mma->form->side, registers = resident_registers(chip, attention, mma) + WORKING_REGISTERS;
  t->queries_in_lds = registers > chip->lane_registers;
  // With few keys, loading the queries and storing the results take most of the time, and smaller workgroups
  // overlap them.
  bool large = registers <= wave_register_budget(chip, MAX_WAVES) &&
               size[AXIS_J] >= (int64_t)MIN_STEPS_FOR_MAX_WAVES * KEYS_PER_STEP;
  // Where operands take twice the registers, twice the waves share those that the next tiles pass through.
  t->m_waves = smaller(large ? MAX_WAVES * mma_copies(mma) : chip->simds,
                       round_up_to_power_of_two(ceil_div(size[AXIS_M], side)));
  // A few queries must not read the keys twice, so their tile is never cut. Under a causal mask a compute
  // unit needs two tiles, a long one and a short one.
  int64_t enough = (int64_t)chip->compute_units * (is_causal(attention) ? 2 : 1);
  for (t->m = t->m_waves * side; t->m_waves > chip->simds && workgroups_of(attention, t) < enough; t->m /= 2)
    t->m_waves /= 2;
  const Expr *v = attention->regions[REGION_V];
  int64_t least_keys = larger(side, smaller(MIN_KEYS_PER_WAVE, best_mma(chip, v, v, t->mma_size, 0)->depth));
  t->j_waves = larger(
      1, smaller(chip->simds / t->m_waves, round_up_to_power_of_two(ceil_div(size[AXIS_J], least_keys))));
  t->j = larger(t->j_waves * least_keys, smaller(KEYS_PER_STEP, round_up_to_power_of_two(size[AXIS_J])));
  if (mma_copies(mma) > 1)
    t->queries_in_lds =
        registers + staged_registers(chip, attention, t) + (t->j_waves > 1 ? MERGING_REGISTERS : 0) >
        chip->lane_registers;
}

// Each wide load on its way into LDS has about two addresses.
static bool would_spill(const Chip *chip, const Kernel *attention, const Mma *mma, const Tiling *t) {
  enum { OTHER_REGISTERS = 56 };
  int64_t side = mma->form->side, sums = side * t->n / chip->wave_size;
  int64_t queries = t->queries_in_lds ? 0 : side * query_words(attention, mma) / chip->wave_size;
  int64_t scores = side * t->j / t->j_waves * mma_copies(mma) / chip->wave_size;
  int64_t passing = (3 * staged_registers(chip, attention, t) / 2) + (3 * scores / 4);
  return sums + queries + passing + OTHER_REGISTERS > chip->lane_registers;
}

// Long heads leave few registers for the keys that pass through them, and anything costs less than a spill.
// So, in this order: a wave takes fewer keys a step; more waves share the loads, even if they have no
// queries; the values are cut.
static void fit_in_registers(const Chip *chip, const Kernel *attention, const Mma *mma, Tiling *t) {
  int64_t side = mma->form->side;
  while (would_spill(chip, attention, mma, t)) {
    Tiling wider = *t;
    wider.m *= 2;
    wider.m_waves *= 2;
    wider.j_waves = ceil_div(t->j_waves, 2);
    wider.j = side * wider.j_waves;
    if (t->j > side * t->j_waves)
      t->j = round_up(t->j / 2, side * t->j_waves);
    else if (tiling_waves(&wider) <= chip->simds &&
             tiling_lds_bytes(chip, attention, &wider) <= chip->lds_bytes)
      *t = wider;
    else if (t->n > SHORT_HEAD)
      t->n = round_up(t->n / 2, side);
    else
      return;
  }
}

static bool is_unmasked(const Kernel *attention) {
  const Expr *const *regions = attention->regions;
  return !(regions[REGION_FIRST_KEY]->uses | regions[REGION_LAST_KEY]->uses) &&
         !(regions[REGION_SCORE]->uses & USES(AXIS_J));
}

// As few steps as `most` keys allow, and those equally long. Lengths that vary tend to be round.
static int64_t keys_of_step(const Kernel *attention, int64_t most) {
  int64_t keys = attention->extents.of[AXIS_J];
  if (keys < attention->most.of[AXIS_J])
    return keys < most ? KEYS_PER_STEP : most;
  return round_up(ceil_div(keys, ceil_div(keys, most)), keys < 2 * most ? KEY_STEP : MIN_KEYS_PER_WAVE);
}

// With more groups, the softmax of one is likelier to meet the products of another, which counts the more the
// shorter a head is. But each then has fewer registers for its keys, and the last tile of queries and the
// last round of tiles may be emptier.
static void share_among_groups(const Chip *chip, const Kernel *attention, const Mma *mma, Tiling *t) {
  static const int long_heads[] = {[1] = 55, [2] = 90, [3] = 100, [4] = 0}; // in percent, by groups
  static const int short_heads[] = {[1] = 45, [2] = 78, [3] = 100, [4] = 98};
  const int64_t *size = attention->extents.of;
  const int *efficiency = size[AXIS_N] <= SHORT_HEAD ? short_heads : long_heads;
  Tiling tried = *t;
  int64_t least = INT64_MAX;
  for (int groups = 1; groups < COUNT(long_heads) && efficiency[groups]; groups++) {
    tried.m = (int64_t)groups * mma->size;
    tried.m_waves = (int64_t)groups * mma->form->waves;
    int64_t spare = consumer_registers(chip, tried.m_waves) - OTHER_GROUP_REGISTERS -
                    (smaller(size[AXIS_N], mma->form->longest) / 2);
    // A score takes half a register, and its weight a quarter.
    int64_t most = smaller(spare * 4 / 3, MAX_GROUP_KEYS) / MIN_KEYS_PER_WAVE * MIN_KEYS_PER_WAVE;
    bool fits =
        most >= KEYS_PER_STEP &&
        tried.m * size[AXIS_K] * type_bytes(attention->regions[REGION_A]->type) <= chip->lds_bytes / 3;
    fits &= groups < 4 || is_unmasked(attention); // four have no registers to spare
    if (groups > 1 && !fits)
      continue;
    if (groups > 2 && is_causal(attention) && size[AXIS_J] <= SHORT_SEQUENCE)
      most = smaller(most, tried.m / 2); // so that the diagonal crosses whole steps
    tried.j = keys_of_step(attention, most);
    int64_t workgroups = workgroups_of(attention, &tried), units = chip->compute_units;
    bool evens_out = is_causal(attention) && workgroups > 2 * units; // the shortest tiles come last
    int64_t time =
        (evens_out ? workgroups : round_up(workgroups, units)) * tried.m * 100 / efficiency[groups];
    if (time < least) {
      least = time;
      *t = tried;
    }
  }
  t->j_waves = 1;
  t->queries_in_lds = true;
}

Config choose_attention_config(const Chip *chip, const Kernel *attention, int schedule, int split) {
  const Mma *mma = choose_product(chip, attention);
  Tiling t = {.n = attention->extents.of[AXIS_N],
              .n_waves = 1,
              .k_waves = 1,
              .mma_size = mma->size,
              .mma_depth = mma->depth,
              .slots = 2,
              .raster = chip->raster};
  apply_schedule(&t, chip, schedule);
  if (mma_is_for_group(mma))
    share_among_groups(chip, attention, mma, &t);
  else
    share_among_waves(chip, attention, mma, &t);
  // Registers are the second slot. A real one costs arithmetic on addresses, which not every chip can hide.
  if (schedule == SCHEDULE_FREE && !t.direct && (t.j_waves > 1 || chip->multiplies_on_vector_unit))
    t.slots = 1;
  fit_in_lds(chip, attention, mma, &t, schedule == SCHEDULE_FREE);
  if (!mma_is_for_group(mma) && !t.direct)
    fit_in_registers(chip, attention, mma, &t);
  if (schedule == SCHEDULE_FREE)
    deepen(chip, attention, mma, &t);
  return (Config){.tiling = t, .split = split ? split : choose_split(chip, attention, mma, &t)};
}
