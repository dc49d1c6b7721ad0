// Reads and writes rocMLIR's tuning strings, such as v4:128,128,8,64,64,16,8,1,4,2,0,0,1,1.
#include "transforms/gridwise/tiling.h"

#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { OLD_FORM_WAVES = 4, SMALLEST_MMA = 16 };

// Attention is written transposed: M counts keys, and N counts queries.
typedef enum {
  END,
  M_TILE,
  N_TILE,
  PACKS,
  M_WAVE_TILE,
  N_WAVE_TILE,
  MMA_SIZE,
  PACK,
  SPLIT,
  SCHEDULE,
  RASTER,
  HINT,
  FIELD_COUNT
} Field;

static const struct {
  const char *prefix;
  Field fields[16];
} forms[] = {
    {"", {M_TILE, N_TILE, PACKS, M_WAVE_TILE, MMA_SIZE, PACK, HINT, HINT}},
    {"v1:", {M_TILE, N_TILE, PACKS, M_WAVE_TILE, MMA_SIZE, PACK, HINT, HINT}},
    {"v2:", {M_TILE, N_TILE, PACKS, M_WAVE_TILE, MMA_SIZE, PACK, SPLIT, HINT, HINT}},
    {"v3:", {M_TILE, N_TILE, PACKS, M_WAVE_TILE, MMA_SIZE, PACK, SPLIT, SCHEDULE, HINT, HINT, HINT}},
    {"v4:",
     {M_TILE, N_TILE, PACKS, M_WAVE_TILE, N_WAVE_TILE, MMA_SIZE, PACK, SPLIT, SCHEDULE, HINT, HINT, HINT}},
    {"v4:",
     {M_TILE, N_TILE, PACKS, M_WAVE_TILE, N_WAVE_TILE, MMA_SIZE, PACK, SPLIT, SCHEDULE, HINT, HINT, RASTER,
      HINT, HINT}},
    {"attn:v1:", {M_TILE, HINT, N_TILE, PACKS, M_WAVE_TILE, MMA_SIZE, PACK, HINT}},
    {"attn:v2:", {M_TILE, HINT, N_TILE, PACKS, M_WAVE_TILE, MMA_SIZE, PACK, SPLIT, SCHEDULE, HINT, HINT}},
    {"attn:v3:",
     {M_TILE, HINT, N_TILE, PACKS, M_WAVE_TILE, N_WAVE_TILE, MMA_SIZE, PACK, SPLIT, SCHEDULE, HINT, HINT}},
    {"attn:v3:",
     {M_TILE, HINT, N_TILE, PACKS, M_WAVE_TILE, N_WAVE_TILE, MMA_SIZE, PACK, SPLIT, SCHEDULE, HINT, HINT,
      HINT}},
};

bool is_for_chains(const char *text) {
  return strncmp(text + strspn(text, " \t"), "attn:", strlen("attn:")) == 0;
}

static const char *read_fields(Arena *arena, const char *text, int64_t values[FIELD_COUNT]) {
  static const char blanks[] = " \t\r\n";
  text += strspn(text, blanks);
  const char *colon = strrchr(text, ':'), *at = colon ? colon + 1 : text;
  size_t prefix = (size_t)(at - text);
  LIST(int64_t) numbers = {};
  do {
    char *end;
    long number = strtol(at, &end, 10);
    if (end == at || number < 0 || number > MAX_CONFIG_VALUE || !strchr(",", end[strspn(end, blanks)]))
      return arena_printf(arena, "field %d is not a number from 0 to %d", numbers.count + 1,
                          MAX_CONFIG_VALUE);
    PUSH(arena, numbers, number);
    at = end + strspn(end, blanks);
  } while (*at++ == ',');

  int expected = 0;
  for (int i = 0; i < COUNT(forms); i++) {
    if (strlen(forms[i].prefix) != prefix || strncmp(forms[i].prefix, text, prefix) != 0)
      continue;
    for (expected = 0; forms[i].fields[expected] != END;)
      expected++;
    if (expected != numbers.count)
      continue;
    for (int j = 0; j < expected; j++) {
      Field field = forms[i].fields[j];
      bool may_be_zero = field == RASTER || field == HINT;
      if (!numbers.at[j] && !may_be_zero)
        return arena_printf(arena, "field %d may not be 0", j + 1);
      values[field] = numbers.at[j];
    }
    return nullptr;
  }
  return expected ? arena_printf(arena, "this version has %d fields, not %d", expected, numbers.count)
                  : "its version is none of v1 to v4 and attn:v1 to attn:v3";
}

// rocMLIR takes the deepest instruction whose share for one lane fits in a pack. Failing that, any will do.
static const Mma *named_mma(const Chip *chip, const Kernel *kernel, const int64_t values[FIELD_COUNT]) {
  int64_t size = smaller(values[MMA_SIZE], chip_largest_mma(chip)),
          groups = larger(chip->wave_size / size, 1);
  int64_t step = values[PACKS] * values[PACK],
          depth = values[PACK] == 1 ? step : gcd(step, values[PACK] * groups);
  const Expr *a = kernel->regions[REGION_A], *b = kernel->regions[REGION_B];
  const Mma *mma = best_mma(chip, a, b, size, depth), *shallower;
  if (!mma || values[MMA_SIZE] > size) // a size that the chip lacks asks for the older instruction
    for (mma = best_mma(chip, a, b, size, step);
         mma && (shallower = best_mma(chip, a, b, size, mma->depth / 2));)
      mma = shallower;
  return mma;
}

const char *parse_perf_config(const Chip *chip, const Kernel *kernel, const char *text, Config *out) {
  if (is_named_config(text))
    return parse_named_config(chip, kernel, text, out);
  Arena *arena = kernel->pool->arena;
  int64_t v[FIELD_COUNT] = {[SPLIT] = 1, [SCHEDULE] = 1};
  const char *fault = read_fields(arena, text, v);
  if (fault)
    return fault;
  if (v[SCHEDULE] > LAST_SCHEDULE)
    return arena_printf(arena, "its schedule is not from 1 to %d", LAST_SCHEDULE);
  bool has_one_size =
      chip_largest_mma(chip) == SMALLEST_MMA; // the old forms then give a wave's N in its place
  if (!v[N_WAVE_TILE] && has_one_size) {
    v[N_WAVE_TILE] = v[MMA_SIZE];
    v[MMA_SIZE] = SMALLEST_MMA;
  }
  if (!v[N_WAVE_TILE] && v[M_TILE] >= v[M_WAVE_TILE]) {
    int64_t m_waves = smaller(v[M_TILE] / v[M_WAVE_TILE], OLD_FORM_WAVES);
    v[M_WAVE_TILE] = v[M_TILE] / m_waves;
    v[N_WAVE_TILE] = larger(v[N_TILE] / (OLD_FORM_WAVES / m_waves), v[MMA_SIZE]);
  }
  if (v[M_TILE] % v[M_WAVE_TILE] || v[N_TILE] % v[N_WAVE_TILE])
    return "the workgroup's tile is not a multiple of a wave's";
  const Mma *mma = named_mma(chip, kernel, v);
  if (!mma)
    return arena_printf(arena, "%s has no matrix instruction of size %ld for %s that fits a K step of %ld",
                        chip->name, (long)v[MMA_SIZE], type_text(arena, kernel->regions[REGION_A]->type),
                        (long)(v[PACKS] * v[PACK]));
  int64_t m_waves = v[M_TILE] / v[M_WAVE_TILE], n_waves = v[N_TILE] / v[N_WAVE_TILE];
  Tiling *t = &out->tiling;
  *t = (Tiling){.m = v[M_TILE],
                .n = v[N_TILE],
                .k = v[PACKS] * v[PACK],
                .j = 1,
                .m_waves = m_waves,
                .n_waves = n_waves,
                .j_waves = 1,
                .mma_size = mma->size,
                .mma_depth = mma->depth,
                .raster = v[RASTER] ? v[RASTER] : chip->raster,
                .k_waves = 1,
                .holds_a = has_norm(kernel)};
  out->split = v[SPLIT];
  apply_schedule(t, chip, (int)v[SCHEDULE]);
  if (is_chain(kernel)) {
    t->m = v[N_TILE];
    t->j = v[M_TILE];
    t->m_waves = n_waves;
    t->n_waves = 1;
    t->j_waves = m_waves;
    bool head_takes_steps = t->k < kernel->extents.of[AXIS_K]; // rocMLIR then keeps Q in LDS
    t->queries_in_lds = mma_reads_lds(mma);
    fit_heads(chip, kernel, t);
    Tiling in_lds = *t;
    in_lds.queries_in_lds = true;
    t->queries_in_lds |= head_takes_steps && tiling_lds_bytes(chip, kernel, &in_lds) <= chip->lds_bytes;
  }
  return config_fault(chip, kernel, out);
}

const char *perf_config_text(const Chip *chip, const Kernel *kernel, const Config *config) {
  const Tiling *t = &config->tiling;
  if (t->k_waves > 1 || t->holds_a != has_norm(kernel))
    return named_config_text(kernel, *config);
  const Mma *mma = best_mma(chip, kernel->regions[REGION_A], kernel->regions[REGION_B], t->mma_size, 0);
  long pack = t->mma_depth * mma->form->side * mma_copies(mma) / chip->wave_size;
  long schedule = t->direct ? LAST_STAGED_SCHEDULE + t->slots : smaller(t->slots, LAST_STAGED_SCHEDULE);
  if (is_chain(kernel))
    return arena_printf(kernel->pool->arena, "attn:v3:%ld,%ld,%ld,%ld,%ld,%ld,%ld,%ld,%ld,%ld,2,0,1",
                        (long)t->j, (long)t->j, (long)t->m,
                        (long)(t->queries_in_lds ? t->mma_depth : t->k) / pack, (long)(t->j / t->j_waves),
                        (long)(t->m / t->m_waves), (long)t->mma_size, pack, (long)config->split, schedule);
  return arena_printf(kernel->pool->arena, "v4:%ld,%ld,%ld,%ld,%ld,%ld,%ld,%ld,%ld,2,0,%ld,1,1", (long)t->m,
                      (long)t->n, (long)t->k / pack, (long)(t->m / t->m_waves), (long)(t->n / t->n_waves),
                      (long)t->mma_size, pack, (long)config->split, schedule,
                      t->raster == chip->raster ? 0 : (long)t->raster);
}
