// Sweeps along the rows of a kernel: one for each reduction over k, and one for whatever is made of them.
//
// A softmax, exp(x - max(x)) / sum(exp(x - max(x))), has two reductions, and the second needs the first. So
// it takes three sweeps:
//
//   1. the maximum of x                   which becomes a tile, with a value for each row
//   2. the sum of exp(x - maximum)        in which that tile stands for its expression
//   3. the writes                         in which both do
//
// Reductions that do not need each other, as the sums of x and of x * x, share a sweep. If a row fits in
// registers, x itself is such a tile, and is loaded once.
#pragma once

#include "transforms/blockwise/workgroup.h"

typedef struct {
  Workgroup *w;
  Layout layout, per_row;
  Window rows;
  Table tiles; // by what is already computed, its tile
} Rows;

// Computes the reductions among `nodes`.
Rows reduce_rows(Workgroup *w, const Layout *layout, const Window *rows, const Nodes *nodes);

// An expression's values, with zeros past the end of k. The layout must hold whole rows.
MlirValue whole_rows_of(const Rows *rows, const Expr *x);

void run_rows(Workgroup *w, const Window *rows); // all of a row kernel, for one tile

// A layout of the same tile that suits an access which runs across `layout`. False if there is no need, or
// none.
bool find_crosswise_layout(const Workgroup *w, const Layout *layout, const Expr *read, Layout *out);
MlirValue convert_tile(Workgroup *w, MlirValue tile, const Layout *to);
void write_either_way(Workgroup *w, const Layout *layout, Values tiles, Writes writes);
