// Reads comparisons of positions as indices, so that they can be solved.
#pragma once

#include "scalar/expr.h"

// An index that is nonnegative exactly where `condition` holds, or null. All that is loaded at run time
// is one symbol, which saturates far beyond any real length, so that the index fits in 32 bits.
const Index *condition_as_index(const Expr *condition);

// The terms of a conjunction, with negations moved inward and equalities as two comparisons.
Exprs conditions_of(const Expr *condition);
