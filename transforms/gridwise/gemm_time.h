// An estimate of a GEMM's cycles, on its busiest compute unit. That unit has two jobs, which hide each other:
//
//   it is busy       for each of its workgroups: trips x a trip's cycles, and then the stores
//   it waits         for the latency of its loads, or for memory to stream the operands, whichever is longer
//
// So 133 tiles on 132 units take twice as long as 132, unless memory set the pace anyway. A split of K adds
// the time to combine its parts. The constants come from timings on Hopper and from modelled AMD cycles.
#pragma once

#include "transforms/gridwise/gemm_trip.h"

enum { MAX_FEW_ROWS = 32 }; // of a GEMM that only streams its weights

// What does not depend on the tiling.
typedef struct {
  double row_operations; // that computing a row of A takes
  int result_bytes;      // that the epilogue loads for each result
  int column_bytes;      // and for each column, beyond a bias
  bool may_skip_tiles;
} GemmTraits;

GemmTraits traits_of(const Kernel *gemm);

// Infinite if the tiling does not fit.
double estimated_cycles(const Candidate *candidate, const GemmTraits *traits, int64_t split);
