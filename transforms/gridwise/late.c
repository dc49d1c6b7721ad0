#include "transforms/gridwise/late.h"

#include "scalar/fields.h"
#include "scalar/rewrite.h"
#include "scalar/runs.h"
#include "support/numbers.h"

// A lane's neighbouring sums lie along the axis in which the first result is contiguous, so stores are wide,
// unless waves that issue an instruction together lie along that axis.
RegionName across_operand(const Kernel *gemm, const Tiling *t, const MmaForm *form) {
  if (t->m_waves % form->waves || t->n_waves % form->waves)
    return t->m_waves % form->waves ? REGION_B : REGION_A;
  if (form->wants_codes_along_n && codes_of(gemm, REGION_B)->word_count)
    return REGION_B;
  if (form->wants_codes_along_n && codes_of(gemm, REGION_A)->word_count)
    return REGION_A;
  bool stores_along_m = gemm->writes.count && runs_along(gemm->writes.at[0].index, AXIS_M, AXIS_N);
  return stores_along_m ? REGION_B : REGION_A;
}

const Codes *late_codes(const Chip *chip, const Kernel *kernel, RegionName region, const Tiling *t) {
  const Codes *codes = codes_of(kernel, region);
  if (!codes->word_count || (region == REGION_A && (t->holds_a || is_chain(kernel))))
    return nullptr;
  const MmaForm *form = chip_mma_form(chip, t->mma_size);
  bool takes_registers =
      form && (!form->longest || (!is_chain(kernel) && region == across_operand(kernel, t, form)));
  bool has_whole_groups = codes->along != AXIS_K || t->k / t->k_waves % codes->elements == 0;
  return takes_registers && has_whole_groups ? codes : nullptr;
}

bool transposes_nibbles(const Chip *chip, const Kernel *kernel, RegionName region, const Tiling *t) {
  const Codes *codes = late_codes(chip, kernel, region, t);
  bool can_read_transposed = t->transposed_reads && chip_transposed_read(chip, 4);
  if (!codes || codes->along != side_of(region) || !has_exponents(kernel) || !can_read_transposed)
    return false;
  const Index *pair =
      axis_variable(kernel->pool, codes->along, ceil_div(kernel->extents.of[codes->along], 2));
  for (int i = 0; i < kernel->extents.of[AXIS_S]; i++)
    if (!byte_of_nibbles(of_sibling(kernel->regions[region], i), codes->along, index_scale(pair, 2)))
      return false;
  return true;
}

int scale_block(const Kernel *gemm) {
  enum { LONGEST = 1024 };
  return (int)smaller(longest_repeat(gemm->scales[REGION_A], AXIS_K, LONGEST),
                      longest_repeat(gemm->scales[REGION_B], AXIS_K, LONGEST));
}
