// A softmax that sees its row one tile at a time.
//
// Weights are exp(s - reference). The reference follows the maximum lazily, only when some row of the wave
// has outgrown it by a factor of 256, so the sums are seldom rescaled. Until the end each lane keeps its own
// maximum and sum, and each wave along the keys its own softmax.
#pragma once

#include "transforms/blockwise/workgroup.h"

// What the loop carries. All but the first move with the reference. The shift is minus the reference. There
// is a unit only with a scale.
enum { SOFTMAX_MAX, SOFTMAX_WEIGHTED, SOFTMAX_SUM, SOFTMAX_SHIFT, SOFTMAX_UNIT };

typedef struct {
  Workgroup *w;
  Layout scores, weighted;
  Layout per_lane, per_wave,
      per_row; // one value for each query, and for each lane or wave that has some keys

  // If not 0, scores come without this factor. It goes into the exponent with log2(e), and the reference is
  // kept in those units. Other scores may be too large for that, so they are subtracted first.
  double scale;
} Softmax;

Softmax softmax_create(Workgroup *w, const Layout *scores, const Layout *weighted, double scale);
Values softmax_start(const Softmax *softmax);

// Updates `state` but for adding to the weighted sum, and returns the tile's weights.
MlirValue softmax_step(const Softmax *softmax, Values state, MlirValue scores, MlirType weight_type);

// The arguments of the epilogue. A row with no key has a maximum of -inf and a sum of 1, so that dividing is
// safe.
Values softmax_finish(const Softmax *softmax, Values state);
