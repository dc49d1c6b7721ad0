// What a function should give, according to upstream MLIR, and the verdict on what rock's kernels gave.
#pragma once

#include "support/text.h"
#include "verify/reference.h"

typedef struct {
  Arena arena;
  double bound;    // on the errors of compare_tensors; the narrowest float type in the graph sets it
  Tensors literal; // the results as the graph spells them
  Tensors fused;   // as a fused attention gives them; computed only where that may differ
} Oracle;

// Call it before the kernels run, as they may overwrite an input. Reports a failure as a diagnostic.
// The caller frees the oracle even then.
bool oracle_compute(MlirOperation function, const Tensor *inputs, Oracle *out_oracle);

// Whether all results are right. Appends a line for each: its error and, if it is wrong, its worst element.
// Where the graph spells a NaN, a fused attention's kinder answer is right too.
bool oracle_judge(Oracle *oracle, const Tensor *results, Text *out_report);

// The same for one result, with no end of line. Returns the number of wrong elements.
int64_t oracle_count_wrong(Oracle *oracle, int result, const Tensor *got, Text *out_report);

// The results, with a fused attention's answer wherever that is accepted.
const Tensor *oracle_kindest(Oracle *oracle);

void free_tensors(Tensors list);
void oracle_free(Oracle *oracle); // also of {}
