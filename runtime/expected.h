// A test that travels: a bundle's folder that also holds inputs, the results expected from them and the bound
// on their error. It can be judged on a machine that has a GPU and no MLIR.
#pragma once

#include "runtime/bundle.h"
#include "support/text.h"

enum { OTHER_ANSWERS = 2 };

typedef struct {
  const Tensor *tensor;
  const Tensor *others[OTHER_ANSWERS]; // as allow_other_answer takes them; null if there is only one answer
  double bound;
} ExpectedResult;

// For the main entry.
bool expected_save(const Bundle *bundle, const Tensor *inputs, const ExpectedResult *results,
                   const char *folder, Error *error);

const char *expected_input_path(Arena *arena, const char *folder, int input);

// Appends a line for each result. Fails only if a file cannot be read.
bool expected_judge(const char *folder, const Tensor *results, int count, Text *out_report, bool *out_right,
                    Error *error);
