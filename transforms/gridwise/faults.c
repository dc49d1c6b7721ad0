// Why a tiling cannot work on a chip, in words for whoever asked for it.
#include "transforms/gridwise/tiling.h"

#include "scalar/packed.h"
#include "support/numbers.h"
#include "transforms/gridwise/late.h"

// Why an instruction cannot serve a kernel, or null.
static const char *mma_fault(const Chip *chip, const Kernel *kernel, const Mma *mma) {
  const Expr *v = kernel->regions[REGION_V];
  bool is_scaled = is_packed(kernel->regions[REGION_A]->type) || is_packed(kernel->regions[REGION_B]->type);
  if (has_exponents(kernel) ? !mma->scale_block : is_scaled)
    return "exponents need an instruction that takes them, and floats under 8 bits need exponents";
  if (!mma_reads_lds(mma))
    return nullptr;
  if (v)
    return type_bits(v->type) == 16 && best_mma(chip, v, v, mma->size, 0)
               ? nullptr
               : "an instruction that reads LDS takes its weights only as 16-bit floats";
  if (has_norm(kernel))
    return "an instruction that reads LDS cannot take a held A";
  return sums_an_operand(kernel) ? "an instruction that reads LDS cannot sum an operand for its zero point"
                                 : nullptr;
}

bool mma_suits(const Chip *chip, const Kernel *kernel, const Mma *mma) {
  for (int i = 0; mma && mma_sums_coarsely(mma) && i < kernel->writes.count; i++)
    if (type_bits(kernel->writes.at[i].value->type) > 16)
      return false;
  return mma && !mma_fault(chip, kernel, mma);
}

static const char *shape_fault(Arena *arena, const Kernel *kernel, const MmaForm *form, const Tiling *t) {
  bool attends = is_chain(kernel);
  const struct {
    const char *name;
    int64_t tile, waves, unit, longest;
  } sides[] = {{attends ? "query" : "M", t->m, t->m_waves, form->side, form->longest},
               {attends ? "value" : "N", t->n, t->n_waves, form->side, form->longest},
               {"key", t->j, t->j_waves, attends ? form->side : 1, form->longest},
               {"K", t->k, t->k_waves, t->mma_depth, 0}};
  for (int i = 0; i < COUNT(sides); i++) {
    if (sides[i].tile % (sides[i].waves * sides[i].unit))
      return arena_printf(arena, "the %s tile of %ld does not divide among %ld waves in steps of %ld",
                          sides[i].name, (long)sides[i].tile, (long)sides[i].waves, (long)sides[i].unit);
    if (sides[i].longest && sides[i].tile > sides[i].waves * sides[i].longest)
      return arena_printf(arena, "a wave may take at most %ld of the %s tile", (long)sides[i].longest,
                          sides[i].name);
  }
  if (t->m_waves % form->waves && t->n_waves % form->waves)
    return arena_printf(arena, "its instruction needs a multiple of %d waves along %s", form->waves,
                        attends ? "the queries" : "M or N");
  return nullptr;
}

static const char *chain_fault(const Chip *chip, const Kernel *chain, const Mma *mma, const Tiling *t) {
  const Expr *v = chain->regions[REGION_V];
  if (t->n_waves > 1 || t->k_waves > 1 || t->holds_a || t->k < chain->extents.of[AXIS_K])
    return "attention takes all of a head in one step, with no waves along N";
  if (mma_reads_lds(mma) && !t->queries_in_lds)
    return "its instruction must read the queries from LDS";
  if (!best_mma(chip, v, v, t->mma_size, t->j / t->j_waves))
    return arena_printf(v->pool->arena, "no matrix instruction fits the %ld keys of a wave",
                        (long)(t->j / t->j_waves));
  return nullptr;
}

const char *held_fault(const Chip *chip, const Kernel *gemm, const Tiling *t) {
  enum { MAX_HELD_ELEMENTS = 256 }; // for each lane
  int64_t waves = tiling_waves(t), elements = held_elements(gemm, t);
  if (waves != power_of_two_factor(waves) || t->k * type_bytes(gemm->regions[REGION_A]->type) % GRANULE_BYTES)
    return "a held A needs a power of two of waves, and steps of whole 16 bytes";
  return elements > MAX_HELD_ELEMENTS * waves * chip->wave_size ? "its A is too large to be held" : nullptr;
}

static const char *scales_fault(const Chip *chip, const Kernel *gemm, const Mma *mma, const Tiling *t) {
  if (sums_an_operand(gemm) || has_norm(gemm))
    return "scales go with neither a zero point nor a norm";
  if (scales_sums(gemm))
    return scale_block(gemm) % (t->k / t->k_waves)
               ? "a wave's step along K must lie within a block of the scales"
               : nullptr;
  for (RegionName region = REGION_A; region <= REGION_B; region++)
    if (t->holds_a || (is_packed(gemm->regions[region]->type) && !late_codes(chip, gemm, region, t)))
      return "an instruction that takes exponents needs packed codes, and no held A";
  return scale_block(gemm) % mma->scale_block ? "its exponents change within a block" : nullptr;
}

static const char *gemm_fault(const Chip *chip, const Kernel *gemm, const Mma *mma, const Tiling *t) {
  int64_t siblings = gemm->extents.of[AXIS_S];
  if (t->j > 1)
    return "a GEMM has no keys";
  if (t->k_waves > 1 && sums_an_operand(gemm))
    return "waves along K cannot sum an operand for its zero point";
  if (has_norm(gemm) && !t->holds_a)
    return "an A with reductions must be held";
  const char *fault = gemm->scales[REGION_A] ? scales_fault(chip, gemm, mma, t) : nullptr;
  if (fault)
    return fault;
  if (!mma_reads_lds(mma))
    return t->holds_a ? held_fault(chip, gemm, t) : nullptr;
  if (t->k_waves > 1 || t->holds_a)
    return "an instruction that reads LDS takes neither waves along K nor a held A";
  bool siblings_are_one_operand = t->n_waves == 1 && siblings * t->n <= mma->form->longest &&
                                  t->k * type_bytes(gemm->regions[REGION_B]->type) <= LINE_BYTES &&
                                  t->k == power_of_two_factor(t->k);
  return siblings == 1 || siblings_are_one_operand || late_codes(chip, gemm, REGION_B, t)
             ? nullptr
             : "one instruction must take the tiles of all its siblings";
}

const char *tiling_fault(const Chip *chip, const Kernel *kernel, const Tiling *t) {
  Arena *arena = kernel->pool->arena;
  const char *a = type_text(arena, kernel->regions[REGION_A]->type),
             *b = type_text(arena, kernel->regions[REGION_B]->type);
  const Mma *mma = chip_mma(chip, a, b, t->mma_size, t->mma_depth);
  if (!mma)
    return arena_printf(arena, "%s has no %ldx%ldx%ld matrix instruction for %s and %s", chip->name,
                        (long)t->mma_size, (long)t->mma_size, (long)t->mma_depth, a, b);
  if (kernel->reduced && chip->producer_waves)
    return "an epilogue cannot reduce on a chip that has producers";
  const char *fault = shape_fault(arena, kernel, mma->form, t);
  if (!fault)
    fault = mma_fault(chip, kernel, mma);
  if (!fault)
    fault = is_chain(kernel) ? chain_fault(chip, kernel, mma, t) : gemm_fault(chip, kernel, mma, t);
  if (fault)
    return fault;
  int64_t waves = tiling_waves(t), lds = tiling_lds_bytes(chip, kernel, t);
  if (waves > chip->max_waves)
    return arena_printf(arena, "it needs %ld waves, but a workgroup of %s has at most %d", (long)waves,
                        chip->name, chip->max_waves);
  if (lds > chip->lds_bytes)
    return arena_printf(arena, "its tiles, in %ld slots, need %ld bytes of LDS, but %s has %d",
                        (long)t->slots, (long)lds, chip->name, chip->lds_bytes);
  int64_t sums = t->m * larger(t->n * kernel->extents.of[AXIS_S], t->j / t->j_waves) /
                 (t->m_waves * t->n_waves * chip->wave_size);
  // An instruction that takes all its sums at once cannot spill them.
  int64_t room = mma_is_for_group(mma) ? wave_register_budget(chip, waves) * 3 / 4 : chip->lane_registers;
  if (sums > room)
    return arena_printf(arena, "its sums need %ld registers a lane, but %s has %ld", (long)sums, chip->name,
                        (long)room);
  return nullptr;
}

const char *config_fault(const Chip *chip, const Kernel *kernel, const Config *config) {
  if (config->split > 1 && has_norm(kernel))
    return "a norm needs all of K, which therefore cannot be split";
  if (config->split > 1 && kernel->reduced)
    return "an epilogue that reduces needs whole sums, which therefore cannot be split";
  return tiling_fault(chip, kernel, &config->tiling);
}
