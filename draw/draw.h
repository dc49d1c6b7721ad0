// Draws which lane reads which element of each LDS tile, and from which bank.
#pragma once

#include "support/ir.h"

// An SVG document with a figure for each matrix operand that a module of the blockwise level reads from LDS.
// Null, after a diagnostic, if there is none.
const char *draw_lds_reads(Arena *arena, MlirOperation module);
