// The sums that a GEMM's loop carries: its products, and for zero points the sums of A and of B alone.
#pragma once

#include "transforms/blockwise/product_plan.h"
#include "transforms/blockwise/workgroup.h"

// A sum of one operand is its product with ones, which stand in for the other.
typedef struct {
  Factor ones[REGION_B + 1]; // null where the operand is itself
  MlirValue start;
} Sum;

typedef LIST(Sum) Sums;

Sums begin_sums(Workgroup *w, const ProductPlan *plan); // in the order of the epilogue's arguments
MlirValue add_to_sum(Workgroup *w, const Mma *mma, const Sum *sum, Factor a, Factor b, MlirValue total);
MlirValue add_scaled_block(Workgroup *w, const Mma *mma, Factor a, Factor b, Values scales, MlirValue total);
