// TOSA has grown since MLIR 22, whose parser drops the properties that it does not know without a word.
#pragma once

#include "support/ir.h"

// Refuses by name, in a text's generic form, each TOSA op and property that this MLIR lacks.
bool refuse_newer_tosa(MlirContext context, const char *text);
