// A dequantised operand is a product: of a narrow core, and of scales that many elements share. In
//
//   (f32(a[m][k]) * sa[m][k div 128]) . (f32(w[n][k]) * sw[n])
//
// the cores are 8-bit floats, which the matrix unit takes at many times the pace of f32. sw is the same along
// all of k, so it moves to the epilogue. sa changes from block to block, and multiplies each block's sum; or,
// if it is a power of two, an instruction may take it.
#include "transforms/gridwise/tiling.h"

#include "dialect/codes.h"
#include "scalar/exact.h"
#include "scalar/packed.h"
#include "scalar/runs.h"
#include "scalar/small_floats.h"

enum { MMA_SIZE = 16, MIN_BLOCK = 32, MAX_EXACT_TERMS = 1 << 17 };

// x = (live ? core * blocks : 0) * whole. All are f32, and the scales may be 1.
typedef struct {
  const Expr *live, *core, *blocks, *whole;
  int block_count; // of the factors in `blocks`
} Factors;

typedef LIST(Factors) Siblings;

static const Expr *times(const Expr *x, const Expr *y) { return expr_binary(EXPR_MULTIPLY, x, y); }

static void gather_factors(Factors *f, const Expr *x, Uses staying, Axis depth) {
  bool is_live = x->opcode == EXPR_SELECT && expr_is(x->operands[2], 0);
  if (!(x->uses & staying)) {
    f->whole = times(f->whole, x);
  } else if (is_live) {
    f->live = expr_and(f->live, x->operands[0]);
    gather_factors(f, x->operands[1], staying, depth);
  } else if (x->opcode == EXPR_MULTIPLY) {
    gather_factors(f, x->operands[0], staying, depth);
    gather_factors(f, x->operands[1], staying, depth);
  } else if (longest_repeat(x, depth, MIN_BLOCK) == MIN_BLOCK && x->uses & USES(depth)) {
    f->blocks = times(f->blocks, x);
    f->block_count++;
  } else {
    f->core = times(f->core, x);
  }
}

// Where an operand is not live, its scales may be anything.
static const Expr *unless_dead(const Expr *scale, const Expr *live, Uses ignored) {
  Exprs conjuncts = expr_conjuncts(live);
  for (int i = 0; scale->opcode != EXPR_CONSTANT && i < conjuncts.count; i++)
    if (!(conjuncts.at[i]->uses & ignored))
      scale = expr_select(conjuncts.at[i], scale, expr_like(scale, 0));
  return scale;
}

// What varies along the keys stays in a chain's operands, where it is loaded ahead.
static Siblings factors_of(const Kernel *kernel, RegionName region) {
  ExprPool *pool = kernel->pool;
  Axis depth = operand_axes(kernel, region).depth;
  Uses staying = USES(depth) | USES(AXIS_J);
  const Expr *one = expr_real(pool, pool->f32, 1);
  Siblings all = {};
  for (int i = 0; i < (region == REGION_B ? kernel->extents.of[AXIS_S] : 1); i++) {
    Factors f = {.live = expr_bool(pool, true), .core = one, .blocks = one, .whole = one};
    gather_factors(&f, expr_convert(of_sibling(kernel->regions[region], i), pool->f32), staying, depth);
    f.whole = unless_dead(f.whole, f.live, staying);
    PUSH(pool->arena, all, f);
  }
  return all;
}

// ---- What the cores are

// The float of 16 bits or fewer, or the byte, that a core only widens. Else null.
static const Expr *narrow_core(const Factors *f) {
  bool converts = f->core->opcode == EXPR_CONVERT || f->core->opcode == EXPR_CONVERT_UNSIGNED;
  const Expr *source = converts ? f->core->operands[0] : nullptr;
  if (!source || type_is_float(source->type))
    return source && is_narrow_float(source->type) ? source : nullptr;
  Range range;
  bool is_byte = whole_range(f->core, &range) && range.low >= INT8_MIN && range.high <= INT8_MAX;
  return is_byte ? expr_cast(f->core->opcode, source, integer_type(source->pool->context, 8)) : nullptr;
}

static MlirType narrow_type(Siblings all) {
  const Expr *first = narrow_core(all.at);
  for (int i = 0; first && i < all.count; i++)
    if (!narrow_core(&all.at[i]) || !same_type(narrow_core(&all.at[i])->type, first->type))
      return (MlirType){};
  return first ? first->type : (MlirType){};
}

static bool all_hold(const Siblings operands[2], bool (*holds)(const Factors *)) {
  for (RegionName region = REGION_A; region <= REGION_B; region++)
    for (int i = 0; i < operands[region].count; i++)
      if (!holds(&operands[region].at[i]))
        return false;
  return true;
}

static bool are_exact_in(Siblings all, MlirType type) {
  for (int i = 0; i < all.count; i++)
    if (!is_exact_in(all.at[i].core, type))
      return false;
  return true;
}

static bool has_no_blocks(const Factors *f) { return !f->block_count; }

static const Expr *exponent_of(const Factors *f) {
  ExprPool *pool = f->core->pool;
  if (!f->block_count)
    return expr_integer(pool, integer_type(pool->context, 8), EXPONENT_OF_ONE);
  return exponent_of_power(f->blocks);
}

static bool has_only_powers(const Factors *f) { return exponent_of(f); }

static bool lives_by_blocks(const Factors *f) {
  return !f->block_count || longest_repeat(f->live, AXIS_K, MIN_BLOCK) == MIN_BLOCK;
}

// ---- The rewrites

typedef enum { BLOCKS_IN_OPERAND, BLOCKS_AS_EXPONENTS, BLOCKS_ON_SUMS } BlockScales;

static const Expr *operand_of(const Factors *f, MlirType type, BlockScales scales) {
  const Expr *x = f->core, *narrow = narrow_core(f);
  if (scales == BLOCKS_IN_OPERAND && f->block_count)
    x = times(x, exponent_of(f) ? power_of_exponent(exponent_of(f)) : f->blocks);
  else if (narrow && same_type(narrow->type, type))
    x = narrow;
  x = expr_convert(x, type);
  return expr_select(f->live, x, expr_like(x, 0));
}

static void set_operand(Kernel *kernel, RegionName region, Siblings all, MlirType type, BlockScales scales) {
  Exprs operands = {}, of_blocks = {};
  for (const Factors *f = all.at; f < all.at + all.count; f++) {
    PUSH(kernel->pool->arena, operands, operand_of(f, type, scales));
    const Expr *scale = scales == BLOCKS_AS_EXPONENTS ? exponent_of(f) : f->blocks;
    PUSH(kernel->pool->arena, of_blocks, unless_dead(scale, f->live, 0));
  }
  kernel->regions[region] = by_sibling(operands);
  if (scales != BLOCKS_IN_OPERAND)
    kernel->scales[region] = by_sibling(of_blocks);
}

static void rewrite_epilogue(Kernel *kernel, Rewrite *rewrite) {
  Writes writes = kernel->writes;
  kernel->writes = (Writes){};
  for (int i = 0; i < writes.count; i++)
    PUSH(kernel->pool->arena, kernel->writes, rewrite_write(rewrite, writes.at[i]));
}

static void take_cores(Kernel *kernel, const Siblings operands[2], const MlirType types[2],
                       BlockScales scales) {
  ExprPool *pool = kernel->pool;
  MlirType stated = kernel->regions[REGION_A]->type;
  for (RegionName region = REGION_A; region <= REGION_B; region++)
    set_operand(kernel, region, operands[region], types[region], scales);
  Rewrite scaled = {};
  for (int i = 0; i < operands[REGION_B].count; i++) {
    const Expr *sum = expr_convert(expr_argument(pool, i, product_type(kernel)), pool->f32);
    scaled.arguments[i] = times(times(sum, operands[REGION_A].at->whole), operands[REGION_B].at[i].whole);
  }
  if (is_chain(kernel))
    kernel->regions[REGION_SCORE] = rewrite_expr(&scaled, kernel->regions[REGION_SCORE]);
  else
    rewrite_epilogue(kernel, &scaled);
  static const char *const fates[] = {[BLOCKS_IN_OPERAND] = "",
                                      [BLOCKS_AS_EXPONENTS] = ", with exponents for the instruction",
                                      [BLOCKS_ON_SUMS] = ", and scales the sum of each block"};
  kernel->origin.stated_type = stated;
  kernel_note(kernel, "multiplies %s by %s%s", type_text(pool->arena, types[REGION_A]),
              type_text(pool->arena, types[REGION_B]), fates[scales]);
}

static const Mma *mma_for(const Chip *chip, const Kernel *kernel, const MlirType types[2], int depth) {
  if (!types[REGION_A].ptr || !types[REGION_B].ptr)
    return nullptr;
  return best_mma(chip, expr_argument(kernel->pool, 0, types[REGION_A]),
                  expr_argument(kernel->pool, 0, types[REGION_B]), MMA_SIZE, depth);
}

static bool can_be_packed(const Kernel *kernel, const Siblings operands[2], const MlirType types[2]) {
  Kernel trial = *kernel;
  for (RegionName region = REGION_A; region <= REGION_B; region++) {
    set_operand(&trial, region, operands[region], types[region], BLOCKS_AS_EXPONENTS);
    if (is_packed(types[region]) && !codes_of(&trial, region)->word_count)
      return false;
  }
  return true;
}

// Both cores have 8 bits or fewer, and an instruction takes them as they are.
static bool take_bytes(const Chip *chip, Kernel *kernel, const Siblings operands[2]) {
  const MlirType types[] = {narrow_type(operands[REGION_A]), narrow_type(operands[REGION_B])};
  const Mma *mma = mma_for(chip, kernel, types, 0);
  if (!mma || type_bits(types[REGION_A]) > 8)
    return false;
  bool is_plain = all_hold(operands, has_no_blocks),
       is_wide = !is_packed(types[REGION_A]) && !is_packed(types[REGION_B]);
  bool may_scale = !is_chain(kernel) && all_hold(operands, lives_by_blocks);
  if (is_plain && is_wide && kernel->extents.of[AXIS_K] <= MAX_EXACT_TERMS)
    take_cores(kernel, operands, types, BLOCKS_IN_OPERAND);
  else if (may_scale && mma->scale_block && all_hold(operands, has_only_powers) &&
           can_be_packed(kernel, operands, types))
    take_cores(kernel, operands, types, BLOCKS_AS_EXPONENTS);
  else if (may_scale && is_wide && !all_hold(operands, has_only_powers) &&
           mma_for(chip, kernel, types, MIN_BLOCK))
    take_cores(kernel, operands, types, BLOCKS_ON_SUMS);
  else
    return false;
  return true;
}

// bf16 holds the product of a core of few bits and a power of two.
static bool absorbs_blocks(const Factors *f) {
  return !f->block_count || (exponent_of(f) && is_exact_in(f->core, mlirF16TypeGet(f->core->pool->context)));
}

// The operands are f32, but their cores are numbers of 16 bits.
static bool take_halves(const Chip *chip, Kernel *kernel, const Siblings operands[2], MlirType type) {
  for (RegionName region = REGION_A; region <= REGION_B; region++) {
    MlirType narrow = narrow_type(operands[region]);
    bool may_be_flushed =
        chip->flushes_denormals && narrow.ptr && (type_bits(narrow) == 16 || mlirTypeIsAF16(type));
    if (may_be_flushed || !are_exact_in(operands[region], type))
      return false;
  }
  const MlirType types[] = {type, type};
  if (all_hold(operands, mlirTypeIsABF16(type) ? absorbs_blocks : has_no_blocks))
    take_cores(kernel, operands, types, BLOCKS_IN_OPERAND);
  else if (!is_chain(kernel) && all_hold(operands, lives_by_blocks))
    take_cores(kernel, operands, types, BLOCKS_ON_SUMS);
  else
    return false;
  return true;
}

// An operand keeps its type, but its lanes need not multiply each element.
static void hoist_whole_scales(Kernel *kernel, RegionName region) {
  Siblings all = factors_of(kernel, region);
  MlirType type = kernel->regions[region]->type;
  bool gains = false;
  for (int i = 0; i < all.count; i++) {
    if (all.at[i].block_count || type_bits(type) != 16 || !is_exact_in(all.at[i].core, type))
      return;
    gains |= !expr_is(all.at[i].whole, 1);
  }
  if (!gains || (region == REGION_A && kernel->extents.of[AXIS_S] > 1))
    return;
  set_operand(kernel, region, all, type, BLOCKS_IN_OPERAND);
  Rewrite scaled = {};
  for (int i = 0; i < all.count; i++)
    scaled.arguments[i] = times(expr_argument(kernel->pool, i, kernel->pool->f32), all.at[i].whole);
  if (is_chain(kernel) && region != REGION_V)
    kernel->regions[REGION_SCORE] = rewrite_expr(&scaled, kernel->regions[REGION_SCORE]);
  else
    rewrite_epilogue(kernel, &scaled);
}

static bool is_low_bit(const Kernel *kernel, RegionName region) {
  return type_is_float(kernel->regions[region]->type) &&
         (codes_of(kernel, region)->word_count || is_packed(kernel->regions[region]->type));
}

static bool take_narrower(const Chip *chip, Kernel *kernel) {
  const Siblings operands[] = {factors_of(kernel, REGION_A), factors_of(kernel, REGION_B)};
  if (take_bytes(chip, kernel, operands))
    return true;
  MlirContext context = kernel->pool->context;
  bool is_f32 =
      type_bits(kernel->regions[REGION_A]->type) == 32 || type_bits(kernel->regions[REGION_B]->type) == 32;
  return is_f32 && (take_halves(chip, kernel, operands, mlirBF16TypeGet(context)) ||
                    take_halves(chip, kernel, operands, mlirF16TypeGet(context)));
}

void factor_operands(const Chip *chip, Kernel *kernel) {
  if (sums_an_operand(kernel))
    return;
  bool may_narrow = (is_low_bit(kernel, REGION_A) || is_low_bit(kernel, REGION_B)) && !has_norm(kernel);
  RegionName first = may_narrow && take_narrower(chip, kernel) ? REGION_V : REGION_A;
  for (RegionName region = first; region <= (is_chain(kernel) ? REGION_V : REGION_B); region++)
    if (is_low_bit(kernel, region))
      hoist_whole_scales(kernel, region);
}
