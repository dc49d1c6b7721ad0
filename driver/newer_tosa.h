// What TOSA gained after MLIR 22. MLIR's parser drops most such properties without a word.
#pragma once

#include "support/ir.h"

// Later MLIR prints the default of a new property, which changes nothing. Returns a copy with blanks in place
// of those, or the text itself if it has none. The text ends with a zero, as the copy does. With no
// memory for a copy, the result has no data.
MlirStringRef without_newer_defaults(Arena *arena, MlirStringRef text);

// Reports an op or a property that is too new, if `start` is the start of a TOSA op in the generic form.
bool check_tosa_version(MlirContext context, const char *text, const char *start);
