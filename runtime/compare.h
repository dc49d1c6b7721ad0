// Judges one result against the reference's.
#pragma once

#include "runtime/tensor.h"
#include "support/text.h"

typedef struct {
  int64_t wrong;  // elements
  int64_t worst;  // the element that is furthest off
  int64_t finite; // the expected elements that are numbers
  double error;   // its distance, as a fraction of the largest finite magnitude in its expected row
} Comparison;

// A row is the last axis, joined with its neighbours until it has 32 elements, since a short row may hold
// nothing but values near zero. Integers, rows of zeros, NaNs and infinities must match exactly; where they
// do not, the error is infinite.
Comparison compare_tensors(const Tensor *got, const Tensor *expected, double bound);

// The same, in words with no end of line. Returns the number of wrong elements.
int64_t count_wrong(const Tensor *got, const Tensor *expected, double bound, Text *out_report);

// For a result that has two right answers. Moves each element of `expected` to the other answer, or to a
// float between the two, if that is nearer to `got`.
void allow_other_answer(const Tensor *got, const Tensor *other, Tensor *expected);
