// How one operand of a product gets from memory, through LDS, to the matrix unit. A plan changes no IR.
//
// The instruction wants each lane to hold neighbours along the depth. So for an operand of f16:
//
//   in memory                  into LDS                            out of LDS
//   the depth is contiguous    a direct copy, if the chip can      plain reads of 16 bytes
//   the side is contiguous     the same                            transposed reads
//   so, on a chip with none    through registers, turned there     plain reads
//   it has a prologue          through registers, computed there   either
//
// The swizzle is then the one under which those very stores and reads have the fewest bank conflicts.
#pragma once

#include "dialect/records.h"
#include "target/chips.h"

typedef struct {
  const char *name;
  Exprs elements; // over the axes of one tile, for each sibling
  Axis side, depth;
  Layout wanted; // by the product
  const Mma *mma;
  bool streamed;      // no other workgroup reads it, so no cache need keep it
  bool is_early;      // its first loads may start where its ring is declared
  bool is_raw;        // its lanes compute the operand from it, so it stays as it lies in memory
  bool is_transposed; // raw, and its nibbles are read transposed
  bool is_table;      // raw, and read at places that are loaded, so it has no swizzle
  bool is_small;      // so the narrowest direct copies will do
  int held_rows;      // if not 0, the kernel stores it by itself, and a slot has only so many rows
  int spare_bytes;    // of LDS, that each of its slots may take beyond its elements
} Operand;

typedef struct {
  LdsLayout lds;
  Layout wanted;
  bool transposed;
  int direct_bytes;              // for each lane, or 0 if the tile goes through registers
  Layout staged;                 // if it does; this may overhang the tile
  const char *reading, *loading; // for --explain
} OperandPlan;

OperandPlan plan_operand(const Chip *chip, const Tiling *tiling, const Operand *operand);

// What each lane fetches from LDS to end up with `wanted`, and how many elements at a time. 0 if it cannot.
int plan_fetch(const Chip *chip, const LdsLayout *lds, const Layout *wanted, bool transposed,
               Layout *out_fetch);

// The one with the fewest bank conflicts. `stored` is empty if no lane stores.
Swizzle swizzle_between(const Chip *chip, LdsLayout lds, const Layout *stored, const Layout *fetched,
                        int run);
