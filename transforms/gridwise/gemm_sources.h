// How a GEMM's operands lie in memory, as far as that decides the cost of loading their tiles.
#pragma once

#include "dialect/kernel.h"

typedef struct {
  int bits;           // of an element in LDS
  int run_bytes;      // of the longest load
  bool is_plain;      // it has no prologue
  bool is_strided;    // along K
  int64_t even_rows;  // so many are equally far apart: 0 for all, or 1 if it has padding
  bool is_late;       // its lanes widen it
  int scales;         // that it loads in each trip
  int scale_rows;     // of those, the ones that take a line for each row
  int rows_per_scale; // of its sums
} Source;

Source source_of_elements(const Kernel *gemm, RegionName region);
Source source_of_words(const Kernel *gemm, RegionName region); // it is late only if the operand has codes

int64_t source_bytes(Source source, int64_t elements);
bool is_box(Source source, int64_t rows, int64_t depth); // so that TMA can copy its tiles
