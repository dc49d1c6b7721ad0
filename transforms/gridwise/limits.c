// What a tiling needs, and whether a chip has it.
#include "transforms/gridwise/tiling.h"

#include "support/numbers.h"

void apply_schedule(Tiling *tiling, const Chip *chip, int schedule) {
  if (schedule == SCHEDULE_FREE) {
    // Narrower copies cost more instructions than going through registers does.
    tiling->direct = chip->direct_copy_bytes[0] >= GRANULE_BYTES ? GRANULE_BYTES : 0;
    return;
  }
  int narrowest = 0;
  for (const int *bytes = chip->direct_copy_bytes; *bytes; bytes++)
    narrowest = *bytes;
  tiling->direct = schedule >= 3 ? narrowest : 0;
  tiling->slots = schedule % 2 ? 1 : 2;
}

const Mma *best_mma(const Chip *chip, const Expr *a, const Expr *b, int64_t size, int64_t depth) {
  const char *a_type = type_text(a->pool->arena, a->type), *b_type = type_text(a->pool->arena, b->type);
  for (const Mma *mma = chip->mmas; mma->size; mma++)
    if (mma->size == size && depth % mma->depth == 0 && mma_takes(mma, a_type, b_type))
      return mma;
  return nullptr;
}

int64_t tiling_waves(const Tiling *tiling) { return tiling->m_waves * tiling->n_waves * tiling->j_waves; }
int64_t wave_register_budget(const Chip *chip, int64_t waves) {
  return chip->registers / ceil_div(waves, chip->simds);
}

static int64_t tile_bytes(const Kernel *kernel, Part part, int64_t rows, int64_t columns) {
  return round_up(rows * columns * type_bytes(kernel->parts[part]->type), GRANULE_BYTES);
}

int64_t tiling_lds_bytes(const Kernel *kernel, const Tiling *t) {
  if (kernel->kind == KERNEL_GEMM)
    return t->slots * (tile_bytes(kernel, PART_A, t->m, t->k) + tile_bytes(kernel, PART_B, t->n, t->k));
  return (t->slots * (tile_bytes(kernel, PART_B, t->j, t->k) + tile_bytes(kernel, PART_V, t->j, t->n))) +
         (t->queries_in_lds ? tile_bytes(kernel, PART_A, t->m, t->k) : 0);
}

void fit_heads(const Chip *chip, const Kernel *attention, Tiling *t) {
  int64_t values = attention->extents.of[AXIS_N], sums = wave_register_budget(chip, tiling_waves(t)) / 2;
  t->k = round_up(attention->extents.of[AXIS_K], t->mma_depth);
  t->n = round_up(values, t->mma_size);
  for (int64_t pieces = 2; t->n > t->mma_size && (t->n * t->m / (t->m_waves * chip->wave_size) > sums ||
                                                  tiling_lds_bytes(attention, t) > chip->lds_bytes);
       pieces++)
    t->n = round_up(ceil_div(values, pieces), t->mma_size);
}

static const char *shape_fault(Arena *arena, const Kernel *kernel, const Tiling *t) {
  bool attends = kernel->kind == KERNEL_ATTENTION;
  const struct {
    const char *name;
    int64_t tile, waves, unit;
  } sides[] = {{attends ? "query" : "M", t->m, t->m_waves, t->mma_size},
               {attends ? "value" : "N", t->n, t->n_waves, t->mma_size},
               {"key", t->j, t->j_waves, attends ? t->mma_size : 1},
               {"K", t->k, 1, t->mma_depth}};
  for (int i = 0; i < COUNT(sides); i++)
    if (sides[i].tile % (sides[i].waves * sides[i].unit))
      return arena_printf(arena, "the %s tile of %ld does not divide among %ld waves in steps of %ld",
                          sides[i].name, (long)sides[i].tile, (long)sides[i].waves, (long)sides[i].unit);
  if (attends ? t->n_waves > 1 || t->k < kernel->extents.of[AXIS_K] : t->j > 1)
    return attends ? "attention takes all of a head in one step, with no waves along N"
                   : "a GEMM has no keys";
  return nullptr;
}

const char *tiling_fault(const Chip *chip, const Kernel *kernel, const Tiling *t) {
  Arena *arena = kernel->pool->arena;
  const char *a = type_text(arena, kernel->parts[PART_A]->type),
             *b = type_text(arena, kernel->parts[PART_B]->type);
  const Expr *v = kernel->parts[PART_V];
  if (!chip_mma(chip, a, b, t->mma_size, t->mma_depth))
    return arena_printf(arena, "%s has no %ldx%ldx%ld matrix instruction for %s and %s", chip->name,
                        (long)t->mma_size, (long)t->mma_size, (long)t->mma_depth, a, b);
  const char *fault = shape_fault(arena, kernel, t);
  if (fault)
    return fault;
  if (v && !best_mma(chip, v, v, t->mma_size, t->j / t->j_waves))
    return arena_printf(arena, "no matrix instruction fits the %ld keys of a wave",
                        (long)(t->j / t->j_waves));
  int64_t waves = tiling_waves(t), lds = tiling_lds_bytes(kernel, t);
  if (waves > chip->max_waves)
    return arena_printf(arena, "it needs %ld waves, but a workgroup of %s has at most %d", (long)waves,
                        chip->name, chip->max_waves);
  if (lds > chip->lds_bytes)
    return arena_printf(arena, "its tiles, in %ld slots, need %ld bytes of LDS, but %s has %d",
                        (long)t->slots, (long)lds, chip->name, chip->lds_bytes);
  int64_t sums = t->m * larger(t->n, t->j / t->j_waves) / (t->m_waves * t->n_waves * chip->wave_size);
  if (sums > chip->registers)
    return arena_printf(arena, "its sums need %ld registers a lane, but %s has %d", (long)sums, chip->name,
                        chip->registers);
  return nullptr;
}
