// Carries the shapes of a function's arguments through to its results.
#pragma once

#include "support/ir.h"

bool infer_shapes(Arena *arena, MlirOperation function);
