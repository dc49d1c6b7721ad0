// How a factor of a product reaches the lanes in each trip. An ordinary operand goes through a ring, from
// which the product reads it. Of one that is widened late, the ring has the words, and the lanes compute the
// rest. A scale is computed likewise, and has a ring only if it is exponents that can be copied straight
// there.
#pragma once

#include "dialect/codes.h"
#include "transforms/blockwise/workgroup.h"

typedef struct {
  Operand operand; // what the ring is to hold, if it has elements
  OperandRing ring;

  // Only if the lanes compute it.
  Exprs computed; // for each sibling, over the tile's axes; the arguments are a group's words
  Layout layout;
  Codes codes;
  Factor table;
} Supply;

// `operand` has all but its elements. For each sibling, `each` has the kernel's expression, and `late`,
// unless it is null, the codes.
Supply plan_supply(Workgroup *w, const Window *step, Operand operand, Exprs each, const Codes *late);
Supply plan_scales(Workgroup *w, const Window *step, RegionName region, const Layout *layout, const Mma *mma);

void declare_supply(Workgroup *w, Supply *supply, int64_t slots);
void load_table(Workgroup *w, Supply *supply); // before the loop, if it has one
Factor take(Workgroup *w, const Supply *supply, const Index *trip);
