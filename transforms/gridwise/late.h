// An operand with codes goes into LDS as it lies in memory, and is widened late: by each lane, on the way to
// the matrix instruction. That needs an instruction which takes it from registers.
#pragma once

#include "dialect/codes.h"
#include "target/chips.h"

// The operand of a GEMM that lies across the lanes of the result.
RegionName across_operand(const Kernel *gemm, const Tiling *tiling, const MmaForm *form);

const Codes *late_codes(const Chip *chip, const Kernel *kernel, RegionName region,
                        const Tiling *tiling); // or null

// Whether an operand is nothing but nibbles that lie along its side, which a transposed read can turn.
bool transposes_nibbles(const Chip *chip, const Kernel *kernel, RegionName region, const Tiling *tiling);

// How many neighbours along k share both scales of a GEMM: a power of two.
int scale_block(const Kernel *gemm);
