// Finds the first launch whose results differ from the reference's values of the same tensors.
//
// Each op of the graph gets a name in its location, and a launch inherits the locations of all that was fused
// into it. What the launch writes must then be the result of one of those ops that is used outside it.
#pragma once

#include "driver/compile.h"
#include "verify/oracle.h"

typedef struct {
  int op;     // its position in the function
  int result; // of the oracle
} Candidate;

typedef struct {
  MlirOperation op;
  LIST(Candidate) candidates;
} SuspectLaunch;

typedef struct {
  Source *source;
  const Bundle *bundle;
  Operations ops;
  LIST(SuspectLaunch) launches;
  Oracle oracle;
  Text finding; // empty until a launch differs
} Blame;

void name_ops(Arena *arena, MlirOperation function); // before it is compiled

// Computes the intermediate tensors of the main entry. The caller frees the oracle, even on failure.
bool blame_prepare(Source *source, const Compiled *compiled, const Tensor *inputs, Blame *out_blame);
void blame_after_launch(int index, void *const *buffers, void *context); // a hook whose context is the Blame
