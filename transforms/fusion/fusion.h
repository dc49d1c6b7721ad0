// The rewrites that leave a graph with few launches and few stored tensors.
#pragma once

#include "transforms/fusion/elements.h"

// A longer chain of expressions is stored instead of inlined, which keeps each walk of one short. A kernel
// with more reductions would run out of registers.
enum { MAX_INLINED_SIZE = 256, MAX_REDUCTIONS = 16 };

void fold_constants(Graph *graph);
void merge_reductions(Graph *graph); // along several axes
void split_halves(Graph *graph);     // of a product, if they meet again
void narrow_products(Graph *graph);
void contract_products(Graph *graph);
void fuse_kernels(Graph *graph);
void convert_looked_up_floats(Graph *graph);

// Fusion goes between these two, so that all readers of a 16-bit tensor see it rounded, or none does.
void mark_roundings(Graph *graph);
void settle_roundings(Graph *graph);
const Expr *rounded_element(const Write *write, MlirValue mark); // its value, as memory would hold it

// Stops storing a tensor that its readers can cheaply compute from others that are stored anyway.
// `plain_maps` gives, by tensor, how.
void recompute_cheap_tensors(Graph *graph, const Table *plain_maps);

// Computes short reductions again where a longer row kernel reads them, as in the combine of a split.
void inline_short_reductions(Graph *graph);

// These merge products, once each has its prologues and its epilogue.
void pair_siblings(Graph *graph);  // that share an operand and meet in one epilogue, as gate and up do
void group_experts(Graph *graph);  // batches that gather the same weights
void chain_products(Graph *graph); // of which one takes the other's result
void fold_norms(Graph *graph);     // into the products of few rows that read them

Kernel
gemm_transposed(const Kernel *gemm); // the same results from B times A; it must be plain, with no zero points

// What `read` takes from a row kernel, computed along the reader's own k. Null unless it walks one row with
// it.
const Expr *row_recomputed(const Kernel *rows, const Expr *read);

// For one kernel. The second leaves no tensor that one kernel writes and another reads, or reports an error.
void reduce_in_epilogues(Graph *graph); // of products, where a row kernel would read their results
bool separate_kernels(Graph *graph, Elements *elements);

// These decide how tensors lie in memory, once it is known which are stored.
void choose_orders(Graph *graph); // of the dimensions of temporaries
void pack_operands(Graph *graph); // into copies, where a GEMM would gather them

// Lets maps that do not depend on each other share a launch.
void share_map_launches(Graph *graph);

// A read that visits each element of its tensor once, as m runs over a plain map.
bool is_permutation(const Expr *read, int64_t extent);

// Turns `select(position is p, new, old)`, where old is a cache that is updated in place, into a map over the
// new elements alone. Returns the read of the cache, whose view the kernel's index now counts in; else null.
const Expr *select_as_update(const Graph *graph, Kernel *plain_map);
