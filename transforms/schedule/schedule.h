// The styles in which a loop that was written once, with fills, acquires and releases, can run.
#pragma once

#include "dialect/blockwise.h"

// Instead of how many direct copies may still be in flight, for a barrier that waits for none of them.
enum { ANY_COPIES = -1 };

// For the rings without mbarriers that `body` uses: that of the function, or of its consumers.
void schedule_with_barriers(ExprPool *pool, MlirOperation function, MlirBlock body);
bool schedule_with_roles(ExprPool *pool, MlirOperation function); // false, with nothing changed, if it cannot

// A fill as one TMA copy for each panel of the slot. The first panel's box starts at `origin`.
typedef struct {
  TmaView view;
  const Index *origin[3]; // column, row and plane
} TmaCopy;

bool plan_tma_copy(const LdsLayout *lds, const Expr *element, TmaCopy *out);
