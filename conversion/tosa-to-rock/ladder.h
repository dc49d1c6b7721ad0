// Which ranges of its sizes a function gets plans for. One quantity decides, the measure: in a model that is
// its number of tokens, however many sizes that is the product of.
//
// For B=1..64 sequences of S=1..512 tokens the measure is B*S, and the rungs end at 1, 16, 128 and 1,024. On
// the rung of 16, both B and S are at most 16, and the usual sizes are those at which B*S is just short of 8.
#pragma once

#include "runtime/formula.h"
#include "scalar/expr.h"

typedef struct {
  int64_t most; // of the measure
  Sizes sizes;  // as far as that lets each go
  const int64_t *usual;
} Rung;

typedef struct {
  const char *measure;  // a formula
  LIST(Rung) rungs;     // rising
  const int64_t *usual; // above the last
} Ladder;

Ladder ladder_for(ExprPool *pool, MlirOperation inferred_function, Sizes sizes);
