// What one trip of a GEMM's loop costs a workgroup. Three units work side by side, and the slowest sets the
// pace. For a tile of 128 x 128 x 64 in f16, on a chip that makes 2,048 products, loads 64 bytes and reads
// 128 in a cycle:
//
//   the matrix unit   128 x 128 x 64 products                             512 cycles
//   loads             (128 + 128) x 64 x 2 bytes                          512
//   reads of LDS      four waves each take (64 + 64) x 64 x 2 bytes       512
//
// Loads and reads also take a little from the others, and a barrier ends the trip. These are estimates, which
// need only rank the candidates.
#pragma once

#include "target/chips.h"
#include "transforms/gridwise/gemm_sources.h"

// A GEMM under one tiling.
typedef struct {
  const Chip *chip;
  const Kernel *gemm;
  const Mma *mma;
  const Tiling *tiling;
  Source sources[2]; // of A and B, as this tiling loads them
} Candidate;

enum { OTHER_GROUP_REGISTERS = 40 }; // besides the sums, where the instruction reads LDS by itself

typedef struct {
  double cycles;     // infinite if the tiling does not fit
  int64_t registers; // of a lane
  int64_t computing; // the prologues' cycles besides, if one SIMD had them all
  bool is_direct;    // both operands go straight into LDS
  bool has_producer;
} Trip;

Trip trip_of(const Candidate *candidate);
bool widens_codes(const Candidate *candidate); // of either operand, in the lanes that multiply
