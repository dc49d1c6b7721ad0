// Catches in a text what MLIR's parser would not report. On deep nesting, for one, it overflows its stack.
#pragma once

#include "support/ir.h"

bool screen_text(Arena *arena, MlirContext context, const char *text);
