// Some models apply their mask twice: to the scores, and again to the weights after the softmax.
#pragma once

#include "scalar/rewrite.h"

// If `weights` is something where a condition holds and zero elsewhere, gives both.
bool split_late_mask(const Expr *weights, const Expr **out_kept, const Expr **out_rest);

// The second mask changes nothing but the rows that keep no key, if the first has already sunk the scores of
// the same keys. Gives a level that those scores lie at or below, or false if they are not sunk.
bool level_of_masked_scores(const Expr *scores, const Expr *kept, double *out_level);
