// Conversions of 8-bit floats as integer arithmetic, so that every format is right on every chip.
#pragma once

#include "scalar/expr.h"

// Spells out x if it converts to or from an 8-bit float, and else returns it as it is.
const Expr *expand_float8(const Expr *x);
