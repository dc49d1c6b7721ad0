// Catches in a text what MLIR's parser would not report: it overflows its stack on deep nesting, and it drops
// the properties that TOSA gained after MLIR 22 without a word.
#pragma once

#include "support/ir.h"

bool screen_text(Arena *arena, MlirContext context, const char *text);
