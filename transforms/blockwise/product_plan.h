// The instructions and the layouts of a kernel's products. A plan changes no IR.
#pragma once

#include "dialect/kernel.h"
#include "target/chips.h"

typedef struct {
  const Mma *inner, *outer;    // the second only in a chain
  Layout a, b, v;              // as the products take them
  Layout scales[REGION_B + 1]; // if the kernel has any
  Layout products;             // the inner one's result
  Layout weighted;             // the outer one's
  Layout weights;              // of a chain: the scores, as the outer product takes them
} ProductPlan;

ProductPlan plan_products(const Chip *chip, const Kernel *kernel, const Tiling *tiling);
