// What a function should give, according to upstream MLIR, and the verdict on what rock's kernels gave.
#pragma once

#include "runtime/expected.h"
#include "verify/reference.h"

typedef struct {
  Arena arena;
  MlirOperation function;          // isolated
  const Tensor *inputs;            // borrowed
  double *bounds;                  // for each result, on the errors of compare_tensors
  Tensors readings[READING_COUNT]; // the results; any but the literal ones only where they may differ
  bool has_open_roundings;         // whose readings wait until a result needs them
} Oracle;

// The inputs must stay as they are while the oracle lives. Reports a failure as a diagnostic. The caller
// frees the oracle even then.
bool oracle_compute(MlirOperation function, const Tensor *inputs, Oracle *out_oracle);

// Whether all results are right. Appends a line for each: its error and, if it is wrong, its worst element.
// Where the graph spells a NaN, a fused attention's kinder answer is right too.
bool oracle_judge(Oracle *oracle, const Tensor *results, Text *out_report);

// The same for one result, with no end of line. Returns the number of wrong elements.
int64_t oracle_count_wrong(Oracle *oracle, int result, const Tensor *got, Text *out_report);

// The results for a test that travels, with a fused attention's answer wherever that is accepted.
const ExpectedResult *oracle_expected(Oracle *oracle);

void free_tensors(Tensors list);
void oracle_free(Oracle *oracle); // also of {}
