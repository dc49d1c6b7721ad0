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
  tiling->slots = schedule >= 3 ? schedule - 2 : schedule;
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
  return smaller(chip->lane_registers, chip->registers / ceil_div(waves, chip->simds));
}

static int64_t ring_bytes(const Chip *chip, const Expr *operand, int64_t elements) {
  return round_up(elements * type_bytes(operand->type), chip->ring_alignment);
}

int64_t tiling_lds_bytes(const Chip *chip, const Kernel *kernel, const Tiling *t) {
  const Expr *const *parts = kernel->parts;
  if (kernel->kind == KERNEL_GEMM)
    return ring_bytes(chip, parts[PART_A], t->slots * t->m * t->k) +
           ring_bytes(chip, parts[PART_B], t->slots * t->n * t->k);
  return ring_bytes(chip, parts[PART_B], t->slots * t->j * t->k) +
         ring_bytes(chip, parts[PART_V], t->slots * t->j * t->n) +
         (t->queries_in_lds ? ring_bytes(chip, parts[PART_A], t->m * t->k) : 0);
}

int64_t padded_rows(int64_t rows) {
  enum { ROUND_SIDE = 64 };
  return rows < ROUND_SIDE ? rows : round_up(rows, ROUND_SIDE);
}

// An instruction that reads LDS by itself is told where each panel starts, and takes no padding.
int64_t tiling_spare_lds_bytes(const Chip *chip, const Kernel *kernel, const Tiling *t, const Mma *mma) {
  int64_t needed = tiling_lds_bytes(chip, kernel, t), together = chip->lds_bytes / needed;
  return together && !mma_reads_lds(mma) ? (chip->lds_bytes / together) - needed : 0;
}

void fit_heads(const Chip *chip, const Kernel *attention, Tiling *t) {
  int64_t values = attention->extents.of[AXIS_N], sums = wave_register_budget(chip, tiling_waves(t)) / 2;
  int64_t side =
      best_mma(chip, attention->parts[PART_A], attention->parts[PART_B], t->mma_size, 0)->form->side;
  t->k = round_up(attention->extents.of[AXIS_K], t->mma_depth);
  t->n = round_up(values, side);
  for (int64_t pieces = 2; t->n > side && (t->n * t->m / (t->m_waves * chip->wave_size) > sums ||
                                           tiling_lds_bytes(chip, attention, t) > chip->lds_bytes);
       pieces++)
    t->n = round_up(ceil_div(values, pieces), side);
}

// Why an instruction cannot serve a kernel, or null.
static const char *mma_fault(const Chip *chip, const Kernel *kernel, const Mma *mma) {
  const Expr *v = kernel->parts[PART_V];
  if (!mma_reads_lds(mma))
    return nullptr;
  if (v)
    return type_bits(v->type) == 16 && best_mma(chip, v, v, mma->size, 0)
               ? nullptr
               : "an instruction that reads LDS takes its weights only as 16-bit floats";
  for (int sum = ARGUMENT_A_SUM; sum <= ARGUMENT_B_SUM; sum++)
    if (epilogue_uses(kernel, expr_argument(kernel->pool, sum, product_type(kernel))))
      return "an instruction that reads LDS cannot sum an operand for its zero point";
  return nullptr;
}

bool mma_suits(const Chip *chip, const Kernel *kernel, const Mma *mma) {
  for (int i = 0; mma && mma_sums_coarsely(mma) && i < kernel->writes.count; i++)
    if (type_bits(kernel->writes.at[i].value->type) > 16)
      return false;
  return mma && !mma_fault(chip, kernel, mma);
}

static const char *shape_fault(Arena *arena, const Kernel *kernel, const MmaForm *form, const Tiling *t) {
  bool attends = kernel->kind == KERNEL_ATTENTION;
  const struct {
    const char *name;
    int64_t tile, waves, unit, longest;
  } sides[] = {{attends ? "query" : "M", t->m, t->m_waves, form->side, form->longest},
               {attends ? "value" : "N", t->n, t->n_waves, form->side, form->longest},
               {"key", t->j, t->j_waves, attends ? form->side : 1, form->longest},
               {"K", t->k, 1, t->mma_depth, 0}};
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
  const Mma *mma = chip_mma(chip, a, b, t->mma_size, t->mma_depth);
  if (!mma)
    return arena_printf(arena, "%s has no %ldx%ldx%ld matrix instruction for %s and %s", chip->name,
                        (long)t->mma_size, (long)t->mma_size, (long)t->mma_depth, a, b);
  const char *fault = shape_fault(arena, kernel, mma->form, t);
  if (fault || (fault = mma_fault(chip, kernel, mma)))
    return fault;
  if (v && mma_reads_lds(mma) && !t->queries_in_lds)
    return "its instruction must read the queries from LDS";
  if (v && !best_mma(chip, v, v, t->mma_size, t->j / t->j_waves))
    return arena_printf(arena, "no matrix instruction fits the %ld keys of a wave",
                        (long)(t->j / t->j_waves));
  int64_t waves = tiling_waves(t), lds = tiling_lds_bytes(chip, kernel, t);
  if (waves > chip->max_waves)
    return arena_printf(arena, "it needs %ld waves, but a workgroup of %s has at most %d", (long)waves,
                        chip->name, chip->max_waves);
  if (lds > chip->lds_bytes)
    return arena_printf(arena, "its tiles, in %ld slots, need %ld bytes of LDS, but %s has %d",
                        (long)t->slots, (long)lds, chip->name, chip->lds_bytes);
  int64_t sums = t->m * larger(t->n, t->j / t->j_waves) / (t->m_waves * t->n_waves * chip->wave_size);
  // An instruction that takes all its sums at once cannot spill them.
  int64_t room = mma_reads_lds(mma) ? wave_register_budget(chip, waves) * 3 / 4 : chip->lane_registers;
  if (sums > room)
    return arena_printf(arena, "its sums need %ld registers a lane, but %s has %ld", (long)sums, chip->name,
                        (long)room);
  return nullptr;
}
