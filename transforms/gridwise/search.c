#include "transforms/gridwise/search.h"

#include "support/numbers.h"

#include <string.h>

enum { MAX_WORKGROUPS_PER_UNIT_WHEN_SPLIT = 8, MAX_RASTER = 32 };

typedef struct {
  const Chip *chip;
  const Kernel *kernels;
  int count, most;
  Table texts, seen;
  LIST(Config) queue;
  Strings found; // the text of each in the queue
  Kernel usual;
  bool is_named; // the form of what is being offered
} Search;

static bool overhangs(int64_t tile, int64_t extent, int64_t least) {
  return tile > least && tile >= 2 * extent;
}

// These work, but cannot be the fastest.
static bool is_wasteful(const Chip *chip, const Kernel *kernel, const Config *config) {
  const Tiling *t = &config->tiling;
  const int64_t *size = kernel->extents.of;
  bool attends = is_chain(kernel);
  int64_t tiles = size[AXIS_G] * ceil_div(size[AXIS_M], t->m) * ceil_div(size[AXIS_N], t->n);
  int64_t steps = attends ? ceil_div(size[AXIS_J], t->j) : ceil_div(size[AXIS_K], t->k);
  int64_t sums_per_lane = t->m / t->m_waves *
                          (size[AXIS_S] * t->n / t->n_waves + (attends ? t->j / t->j_waves : 0)) /
                          chip->wave_size;
  bool loop_overhangs =
      attends ? overhangs(t->j, size[AXIS_J], t->mma_size) : overhangs(t->k, size[AXIS_K], t->mma_depth);
  bool tile_overhangs =
      overhangs(t->m, size[AXIS_M], t->mma_size) || overhangs(t->n, size[AXIS_N], t->mma_size);
  bool spills = sums_per_lane >= wave_register_budget(chip, tiling_waves(t));
  bool has_idle_slots = t->slots > larger(chip->max_slots, 2);
  bool floods_chip =
      config->split > 1 && tiles * config->split > MAX_WORKGROUPS_PER_UNIT_WHEN_SPLIT * chip->compute_units;
  bool has_idle_raster =
      t->raster != chip->raster && (t->raster > MAX_RASTER || tiles <= chip->compute_units);
  return tile_overhangs || loop_overhangs || spills || has_idle_slots || config->split > steps ||
         floods_chip || has_idle_raster;
}

static bool is_new(Search *s, const char *text) {
  const void *key = table_intern(&s->texts, text, strlen(text) + 1);
  bool fresh = !table_get(&s->seen, key);
  table_put(&s->seen, key, key);
  return fresh;
}

// A candidate is what its string means, which in rocMLIR's form may not be all that `config` says.
static const char *text_of(const Search *s, const Config *config) {
  return s->is_named ? named_config_text(s->kernels, *config) : perf_config_text(s->chip, s->kernels, config);
}

static void offer(Search *s, Config config) {
  const char *text = text_of(s, &config);
  if (s->found.count == s->most || !is_new(s, text))
    return;
  for (int i = s->count - 1; i >= 0; i--)
    if (parse_perf_config(s->chip, &s->kernels[i], text, &config))
      return;
  if (s->found.count && is_wasteful(s->chip, &s->usual, &config))
    return;
  if (!is_named_config(text) && !is_new(s, named_config_text(s->kernels, config)))
    return;
  PUSH(s->texts.arena, s->queue, config);
  PUSH(s->texts.arena, s->found, text);
}

typedef struct {
  int times, over;
} Ratio;

// Scales one number, or two together.
static void offer_scaled(Search *s, Config *config, int64_t *first, int64_t *second, Ratio ratio) {
  if (*first % ratio.over || (second && *second % ratio.over))
    return;
  Config before = *config;
  *first = *first * ratio.times / ratio.over;
  if (second)
    *second = *second * ratio.times / ratio.over;
  offer(s, *config);
  *config = before;
}

static void offer_octaves(Search *s, Config *config, int64_t *first, int64_t *second) {
  offer_scaled(s, config, first, second, (Ratio){2, 1});
  offer_scaled(s, config, first, second, (Ratio){1, 2});
}

// Between the powers of two lie tiles such as 192, which may fill a whole number of rounds of the chip.
static void offer_half_octaves(Search *s, Config *config, int64_t *tile, int64_t *waves) {
  bool between = *tile % 3 == 0;
  offer_scaled(s, config, tile, waves, between ? (Ratio){4, 3} : (Ratio){3, 2});
  offer_scaled(s, config, tile, waves, between ? (Ratio){2, 3} : (Ratio){3, 4});
}

static void offer_schedules(Search *s, Config config) {
  Config other = config;
  for (other.tiling.slots = larger(config.tiling.slots - 1, 1); other.tiling.slots <= config.tiling.slots + 1;
       other.tiling.slots++)
    offer(s, other);
  config.tiling.direct = config.tiling.direct ? 0 : s->chip->direct_copy_bytes[0];
  offer(s, config);
}

static void offer_instructions(Search *s, Config config) {
  const Expr *const *regions = s->kernels->regions;
  for (const Mma *row = s->chip->mmas; row->size; row++) {
    const Mma *mma = best_mma(s->chip, regions[REGION_A], regions[REGION_B], row->size, 0);
    if (!mma || !mma_suits(s->chip, s->kernels, mma))
      continue;
    config.tiling.mma_size = mma->size;
    config.tiling.mma_depth = mma->depth;
    offer(s, config);
  }
}

static void offer_neighbours(Search *s, Config config) {
  Tiling *t = &config.tiling;
  bool attends = is_chain(s->kernels);
  int64_t *across = attends ? &t->j : &t->n, *waves_across = attends ? &t->j_waves : &t->n_waves;
  int64_t *tiles[][2] = {{&t->m}, {across}, {&t->m, &t->m_waves}, {across, waves_across}};
  int64_t *others[][2] = {{&t->m_waves}, {waves_across}, {&config.split}, {&t->m, across}};
  for (int i = 0; i < COUNT(tiles); i++)
    offer_octaves(s, &config, tiles[i][0], tiles[i][1]);
  for (int i = 0; i < COUNT(others); i++)
    offer_octaves(s, &config, others[i][0], others[i][1]);
  for (int i = 0; i < COUNT(tiles); i++)
    offer_half_octaves(s, &config, tiles[i][0], tiles[i][1]);
  offer_schedules(s, config);
  offer_instructions(s, config);
  if (attends)
    return;
  offer_octaves(s, &config, &t->k, nullptr);
  offer_octaves(s, &config, &t->raster, nullptr);
}

// rocMLIR's form leaves these to rock: where A stays, how much of a value a workgroup takes, and waves along
// K.
static void offer_named_neighbours(Search *s, Config config) {
  Tiling *t = &config.tiling;
  s->is_named = true;
  offer_octaves(s, &config, is_chain(s->kernels) ? &t->n : &t->k_waves, nullptr);
  int64_t *stays_in_lds = is_chain(s->kernels) ? &t->queries_in_lds : &t->holds_a;
  *stays_in_lds = !*stays_in_lds;
  offer(s, config);
}

Strings search_space(const Chip *chip, const Kernel *kernels, int count, int most) {
  Arena *arena = kernels->pool->arena;
  Search s = {.chip = chip,
              .kernels = kernels,
              .count = count,
              .most = most,
              .texts = {.arena = arena},
              .seen = {.arena = arena},
              .usual = at_usual_sizes(kernels)};
  offer(&s, choose_config(chip, kernels, SCHEDULE_FREE, 0));
  for (int next = 0; next < s.queue.count && s.found.count < most; next++) {
    s.is_named = is_named_config(s.found.at[next]);
    offer_neighbours(&s, s.queue.at[next]);
    offer_named_neighbours(&s, s.queue.at[next]);
  }
  return s.found;
}
