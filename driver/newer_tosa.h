// MLIR's parser drops the properties that TOSA gained after MLIR 22 without a word.
#pragma once

#include "support/ir.h"

// Reports an op or a property that is too new, if `start` is the start of a TOSA op in the generic form.
bool check_tosa_version(MlirContext context, const char *text, const char *start);
