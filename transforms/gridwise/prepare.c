// What comes before the choice of a tiling.
#include "transforms/gridwise/tiling.h"

#include "scalar/packed.h"
#include "transforms/attention/attention.h"
#include "transforms/gridwise/rows.h"

// bf16 holds every small float exactly.
static MlirType common_type(const Kernel *kernel, const MlirType types[2]) {
  if (type_bits(types[0]) > 8 && type_bits(types[1]) > 8)
    return kernel->pool->f32;
  for (int i = 0; i < 2; i++)
    if (type_bits(types[i]) > 8)
      return types[i];
  return mlirBF16TypeGet(kernel->pool->context);
}

// Floats that the chip cannot multiply are widened on load.
static bool widen_operands(const Chip *chip, Kernel *kernel, RegionName first, RegionName last) {
  enum { ANY_SIZE = 16 };
  const Expr **regions = kernel->regions;
  MlirType from[] = {regions[first]->type, regions[last]->type}, to = common_type(kernel, from);
  bool lacks_exponents = (is_packed(from[0]) || is_packed(from[1])) && !has_exponents(kernel);
  if (best_mma(chip, regions[first], regions[last], ANY_SIZE, 0) && !lacks_exponents)
    return true;
  if (!type_is_float(from[0]))
    return error_at(kernel->origin.location, "%s has no matrix instruction for %s", chip->name,
                    type_text(kernel->pool->arena, from[0]));
  for (RegionName region = first; region <= last; region++)
    regions[region] = expr_convert(regions[region], to);
  kernel_note(kernel, "widens %s to %s on load, since %s has no instruction for it",
              type_text(kernel->pool->arena, from[0]), type_text(kernel->pool->arena, to), chip->name);
  return true;
}

bool prepare_for_tiling(const Chip *chip, Kernel *kernel) {
  kernel->origin.stem = string_attribute(kernel->pool->context, usual_stem(kernel));
  if (kernel->kind == KERNEL_ATTENTION)
    spread_parts(kernel);
  group_batches(kernel);
  if (kernel->kind == KERNEL_GEMM)
    *kernel = without_wrapping(kernel);
  *kernel = without_holes(kernel);
  factor_operands(chip, kernel);
  return widen_operands(chip, kernel, REGION_A, REGION_B) &&
         (!is_chain(kernel) || widen_operands(chip, kernel, REGION_V, REGION_V));
}

Config choose_config(const Chip *chip, const Kernel *kernel, int schedule, int split) {
  Kernel usual = at_usual_sizes(kernel);
  return kernel->kind == KERNEL_GEMM ? choose_gemm_config(chip, &usual, schedule, !split)
                                     : choose_attention_config(chip, &usual, schedule, split);
}
